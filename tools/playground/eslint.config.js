import typescript from 'typescript-eslint';

export default typescript.config(...typescript.configs.strictTypeChecked, {
  languageOptions: { parserOptions: { project: './tsconfig.json' } },
  rules: {
    '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    eqeqeq: 'error',
    // Users' keys stay text because nothing here turns a string into markup.
    'no-restricted-syntax': [
      'error',
      {
        selector: ':matches(Identifier, JSXIdentifier)[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]',
        message: 'Render text as text.',
      },
    ],
  },
});
