// All of the playground's tests, in one browser.
import { test } from 'node:test';
import { closeBrowser } from './harness';
import './views_test';
import './labs_test';
import './looks_test';

// Tests run in the order in which they were declared. Node 18 would wait for the browser to end before an `after` hook.
void test('the browser closes', closeBrowser);
