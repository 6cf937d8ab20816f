// All of the playground's tests.
import { test } from 'node:test';
import { closeBrowsers } from './harness';
import './start_test';
import './views_test';
import './labs_test';
import './address_test';
import './damage_test';
import './inputs_test';
import './moments_test';
import './looks_test';

// Tests run in the order in which they were declared. Node 18 would wait for the browser to end before an `after` hook.
void test('the browsers close', closeBrowsers);
