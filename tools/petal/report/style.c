/* The report's style sheet. It names no font or picture from elsewhere. */
#include "report/html.h"

static const char *const rules[] = {
    /* Colours, light and dark. */
    ":root { color-scheme: light dark; --page: #f6f4f1; --card: #fff; --ink: #22202a; --soft: #635f6e;",
    "  --line: #e3dfe6; --track: #f1eef3; --petal: #b8266a; --tint: #f9dfeb; --good: #0b7a62;",
    "  --warn: #a85a00; --blue: #2f62c9; --off: #a09aab }",
    "@media (prefers-color-scheme: dark) { :root { --page: #15141a; --card: #201e27; --ink: #ece9f1;",
    "  --soft: #aaa5b6; --line: #383442; --track: #2a2733; --petal: #f582b6; --tint: #4d2439;",
    "  --good: #4fd1ae; --warn: #f5b04c; --blue: #86adff; --off: #77718a } }",
    /* The page. */
    "* { box-sizing: border-box }",
    "body { max-width: 1120px; margin: 0 auto; padding: 24px 16px; background: var(--page);",
    "  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums }",
    "h1 { margin: 0; font-size: 26px; overflow-wrap: anywhere } h1 span { color: var(--petal) }",
    "h2 { margin: 0; font-size: 17px } h3 { margin: 0; font-size: 15px }",
    "p { margin: 8px 0 0; overflow-wrap: anywhere } header p { display: inline; color: var(--soft) }",
    "code, .key { font: .92em ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere }",
    "main, .tiles, .lookups { display: grid; gap: 16px }",
    "main { grid-template-columns: repeat(auto-fit, minmax(min(100%, 440px), 1fr)); margin: 16px 0 }",
    "section, .tiles div { min-width: 0; padding: 16px 20px; background: var(--card);",
    "  border: 1px solid var(--line); border-radius: 12px }",
    ".wide { grid-column: 1 / -1 } .caption, footer { margin: 2px 0 14px; color: var(--soft);",
    "  font-size: 14px } .caption:last-child { margin: 8px 0 0 }",
    ".tiles { grid-template-columns: repeat(4, 1fr); margin-top: 16px; color: var(--soft) }",
    ".tiles b { display: block; color: var(--ink); font-size: 28px; line-height: 1.2 }",
    ".tiles div:first-child b { color: var(--petal) }",
    "#what-if .caption + p, .good { color: var(--good); font-weight: 600 }",
    /* Tables. */
    ".scroll { max-height: 36em; margin-top: 10px; overflow: auto }",
    "table { width: 100%; border-collapse: collapse; font-size: 14px; white-space: pre }",
    "th { position: sticky; top: 0; background: var(--card); color: var(--soft); font-weight: 500 }",
    "th, td { padding: 5px 8px; border-bottom: 1px solid var(--line) }",
    ".left { text-align: left } .right { text-align: right }",
    /* Bars. */
    ".pair { margin-bottom: 20px } .bar { display: flex; gap: 8px; align-items: center; margin-top: 4px }",
    ".bar span { flex: 0 0 4.6em; color: var(--soft); font-size: 14px } .bar b { white-space: nowrap }",
    ".bar i { flex: none; width: max(2px, (100% - 11.5em) * var(--share)); height: 26px; border-radius: 3px;",
    "  background: var(--off) }",
    ".bar.on i { background: var(--petal) }",
    ".choices { margin: 16px 0 0 } .choices .bar span { flex-basis: 5.6em; line-height: 1.1 }",
    ".choices .bar i { width: max(2px, (100% - 12.5em) * var(--share)); height: 16px }",
    /* The tree, and lookups through it. */
    ".run { display: flex; gap: 10px; align-items: center; font-size: 13px }",
    ".run > b { flex: 0 0 5.8em; min-width: 0; font-weight: 600 }",
    ".run > span { flex: 0 0 14em; color: var(--soft) }",
    ".track { position: relative; flex: 1; min-width: 0; height: 36px }",
    ".track div { position: absolute; top: 3px; bottom: 3px; min-width: 3px; overflow: hidden;",
    "  background: var(--tint); box-shadow: inset 0 0 0 1px var(--petal); border-radius: 5px;",
    "  line-height: 30px; text-align: center; text-overflow: ellipsis; white-space: nowrap;",
    "  container-type: inline-size } @container (max-width: 40px) { .track span { display: none } }",
    ".track .key { white-space: pre } .track hr { position: absolute; height: 100%; margin: 0 0 0 -1px;",
    "  border: 0; border-left: 2px solid var(--ink) }",
    ".lookups { grid-template-columns: repeat(auto-fit, minmax(min(100%, 320px), 1fr)); gap: 20px 28px }",
    ".lookups .run > span { flex-basis: 8em; line-height: 1.1 } .lookups p { font-size: 14px }",
    ".lookups h3 { margin-bottom: 6px } .lookups .track { height: 26px }",
    ".lookups .track div { background: var(--track); box-shadow: inset 0 0 0 1px var(--off) }",
    ".lookups .no { --mark: var(--good) } .lookups .wasted { --mark: var(--warn) }",
    ".lookups .hit { --mark: var(--blue) } .lookups .run > span { color: var(--mark, var(--soft)) }",
    ".lookups .track .asked { box-shadow: inset 0 0 0 1px var(--mark);",
    "  background: color-mix(in srgb, var(--mark) 35%, var(--card)) }",
    /* The chart. */
    "svg { display: block; width: 100%; max-width: 560px; margin: 0 auto; overflow: visible }",
    "svg text { fill: var(--soft); font-size: 13px } .rule { stroke: var(--line) }",
    ".bloom { color: var(--petal) } .ribbon { color: var(--blue) } .textbook { color: var(--off) }",
    "polyline, .range, .ring { fill: none; stroke: currentColor; stroke-width: 2 }",
    "circle { fill: currentColor }",
    ".textbook polyline { stroke-dasharray: 4 4 } .ring { color: var(--ink) }",
    ".legend { display: flex; flex-wrap: wrap; gap: 2px 16px; font-size: 13px; justify-content: center }",
    ".legend i { font-style: normal }",
    /* A file's bytes. */
    ".bytes { display: flex; gap: 1px; height: 30px } .bytes i { min-width: 3px; background: currentColor }",
    ".bytes i, .bytes + .legend i { color: var(--off) } .bytes + .legend { margin-top: 6px }",
    "#bytes .large_value { color: var(--blue); opacity: .6 }",
    "#bytes .data { color: var(--blue) } #bytes .filter { color: var(--petal) }",
    "#bytes .second_filter, #bytes .key_hashes { color: var(--petal); opacity: .5 }",
    "#bytes .index_leaf, #bytes .top_index { color: var(--warn) }",
    ".bits { margin-top: 8px; fill: var(--petal); background: var(--track); shape-rendering: crispEdges }",
    /* Narrow screens. */
    "@media (max-width: 960px) { .many, .many tbody { display: block; white-space: normal }",
    "  .many tr:first-child { display: none }",
    "  .many tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(7.5em, 1fr)); gap: 4px 8px;",
    "    padding: 8px 0; border-bottom: 1px solid var(--line) } .many td:empty { display: none }",
    "  .many td { padding: 0; border: 0; text-align: left; white-space: normal; overflow-wrap: anywhere }",
    "  .many td:first-child { font-weight: 700 } .scroll:has(.many) { max-height: none }",
    "  .many td::before { content: attr(data-title); display: block; color: var(--soft); font-weight: 400 }",
    "}",
    "@media (max-width: 640px) { .tiles { grid-template-columns: 1fr 1fr; gap: 10px }",
    "  section, .tiles div { padding: 12px } .tiles b { font-size: 22px } svg text { font-size: 16px }",
    "  table { font-size: 13px } th, td { padding: 5px 3px } th, .left { white-space: normal }",
    "  #tree .run { flex-wrap: wrap; gap: 0 8px; margin-bottom: 6px } #tree .run > span { flex: 1 }",
    "  #tree .track { flex: 0 0 100%; order: 1 } }",
};

void html_style(buffer *page)
{
    buffer_printf(page, "<style>\n");
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        buffer_printf(page, "%s\n", rules[i]);
    buffer_printf(page, "</style>\n");
}
