// What bundle.ts supplies.
declare const BUILT: {
  worker: string;
  notices: [name: string, text: string][];
  sources: Record<string, string>;
  tour: [question: string, answer: string][];
};

declare module 'engine-wasm' {
  const bytes: Uint8Array;
  export default bytes;
}

declare module 'engine-js' {
  interface EngineModule {
    HEAPU8: Uint8Array;
    _malloc(size: number): number;
    _free(address: number): void;
    _playground_answer(address: number): void;
    FS: {
      mkdir(path: string): void;
      readdir(path: string): string[];
      readFile(path: string): Uint8Array<ArrayBuffer>;
      writeFile(path: string, bytes: Uint8Array): void;
    };
  }
  export default function instantiate(options: {
    wasmBinary: Uint8Array;
    print(line: string): void;
    printErr(line: string): void;
  }): Promise<EngineModule>;
}
