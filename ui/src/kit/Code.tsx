// A read-only view of text of any size, with folding and Ctrl-F.

import { json as jsonLanguage } from "@codemirror/lang-json";
import { foldGutter, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useLayoutEffect, useRef } from "react";

const ALWAYS = [
  EditorView.cspNonce.of(document.getElementById("nonce")?.nonce ?? ""),
  EditorState.readOnly.of(true),
  // A carriage return is evidence, so it shows as a character instead of ending a line.
  EditorState.lineSeparator.of("\n"),
  EditorView.lineWrapping,
  highlightSpecialChars(),
  lineNumbers(),
  search({ top: true }),
  keymap.of(searchKeymap),
  EditorView.theme({
    "&": { height: "100%" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { font: "inherit" },
    ".cm-content": { caretColor: "var(--text)" },
    ".cm-gutters": { background: "var(--side)", border: "none", color: "var(--quiet)" },
    ".cm-panels": { background: "var(--side)", borderColor: "var(--line)", color: "var(--text)" },
    ".cm-textfield, .cm-button": { background: "var(--page)", border: "1px solid var(--edge)", borderRadius: "5px" },
    ".cm-searchMatch": { background: "var(--wary-wash)", outline: "1px solid var(--wary)" },
    ".cm-foldPlaceholder": { background: "var(--plain-wash)", border: "none", color: "var(--quiet)" },
  }),
];

const AS_JSON = [
  jsonLanguage(),
  foldGutter(),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.string, color: "var(--good)" },
      { tag: tags.number, color: "var(--accent)" },
      { tag: [tags.bool, tags.null], color: "var(--wary)" },
    ]),
  ),
];

export function Code({ label, text, json }: { label: string; text: string; json?: boolean }) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  useLayoutEffect(() => {
    const extensions = [ALWAYS, json ? AS_JSON : [], EditorView.contentAttributes.of({ "aria-label": label })];
    const made = new EditorView({ extensions, parent: parent.current ?? undefined });
    view.current = made;
    return () => made.destroy();
  }, [label, json]);
  // A new view would have the whole page's styles worked out again, so the next text goes into this one.
  // biome-ignore lint/correctness/useExhaustiveDependencies: those two make a new view, which is empty
  useLayoutEffect(() => {
    const shown = view.current;
    shown?.dispatch({ changes: { from: 0, to: shown.state.doc.length, insert: text }, selection: { anchor: 0 } });
    if (shown) shown.scrollDOM.scrollTop = 0;
  }, [text, label, json]);
  return <div ref={parent} className="code mono" />;
}
