// Builds a page of nested layouts from a seed, and defines `mutatePage()`, which makes one seeded change.

let randomState = Number(new URLSearchParams(location.search).get("seed")) * 7919 + 1;

function getRandomInteger(limit) {
  randomState = (randomState * 48271) % 2147483647;
  return randomState % limit;
}

const pickItem = (items) => items[getRandomInteger(items.length)];
const pickElement = (selector) => pickItem([...document.querySelectorAll(`#content :is(${selector})`)]);
const repeatText = (count, build) => Array.from({ length: count }, (_, index) => build(index)).join("");
const buildWords = () =>
  repeatText(1 + getRandomInteger(5), () => pickItem(["a ", "tree ", "mountain ", "information "]));
const buildImageUrl = () =>
  `data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='${9 + getRandomInteger(50)}' height='20'/>`;

const RULES = [
  ".wide { width: 420px }",
  ".short { height: 70px; overflow: hidden }",
  ".scroller { height: 90px; overflow: auto }",
  ".sized { width: 300px; height: 160px }",
  ".flex { display: flex; align-items: baseline; flex-wrap: wrap }",
  ".grid { display: grid; grid-template-columns: auto 1fr }",
  ".grid > .subgrid { display: grid; grid-column: span 2; grid-template-columns: subgrid }",
  ".columns { columns: 2 }",
  ".padded { box-sizing: border-box; padding: 3% }",
  ".large { font-size: 26px }",
  ".hidden { display: none }",
  ".invisible { visibility: hidden }",
  ".contents { display: contents }",
  ".relative { position: relative }",
  ".absolute { position: absolute; right: 5px; top: 20% }",
  ".sticky { position: sticky; top: 0 }",
  ".fixed { position: fixed; bottom: 0; right: 0 }",
  ".moved { transform: translate(12px, 4px) }",
  ".numbered { counter-increment: item } .numbered::before { content: counter(item, upper-roman) }",
  ".generated::after { content: 'more text' }",
  "tr:hover td:last-child b { display: none }",
  "li:hover > a { font-size: 22px }",
  "input:focus + span { display: none }",
  "section:focus-within > h3 { padding: 9px }",
  "label:has(:checked) ~ span { visibility: hidden }",
  "li:nth-child(3n) > b { display: block }",
  "b:empty { display: inline-block; width: 9px; height: 9px }",
  "[data-state=open] i { display: block }",
  ".styled input { display: none }",
  ".cover { position: fixed; inset: 0; background: white }",
  ".reversed, .reversed [role=row] { display: flex; flex-direction: column-reverse }",
  ".tall { min-height: 900px; background: white; position: relative }",
  ".dimmed { &:hover > p { opacity: 0 } &:not(:focus-within) b::before { content: 'nested' } }",
  ".wide + .large b, .short ~ p:last-child { display: none }",
  ".unused:hover, .missing > .large:focus { display: none }",
];
const CLASSES = RULES.flatMap((rule) => /^\.(\w+) \{/.exec(rule)?.[1] ?? []).concat("subgrid", "styled", "reversed");
if (getRandomInteger(3) === 0) {
  RULES.push(".floating { float: left; width: 90px; height: 120px }");
  CLASSES.push("floating");
}

let idCount = 0;
const buildInline = () =>
  pickItem([
    buildWords,
    () => `<b>${buildWords()}</b><i>${buildWords()}</i>`,
    () => `<a href="#">${buildWords()}</a>`,
    () => `<button>${buildWords()}<b></b></button>`,
    () => `<input style="field-sizing: content"><span>${buildWords()}</span>`,
    () => `<label><input type="checkbox">${buildWords()}</label><span>${buildWords()}</span>`,
    () => `<input type="radio" name="group" id="n${++idCount}"><label for="n${idCount - 2}">${buildWords()}</label>`,
    () => `<span id="n${++idCount}">${buildWords()}</span><button aria-labelledby="n${idCount - 3}">x</button>`,
    () => `<select><option>${buildWords()}<option>${buildWords()}</select>`,
    () => `<span role="combobox" tabindex="0" style="border: 1px solid"><b>${buildWords()}</b><i>▾</i></span>`,
    () => `<img alt="image" src="${buildImageUrl()}">`,
  ])();
const buildLine = () => repeatText(1 + getRandomInteger(3), buildInline);
const buildRow = () => `<tr><th>${buildWords()}${repeatText(3, () => `<td>${buildLine()}`)}`;
const buildGridRow = () => `<div role="row">${repeatText(3, () => `<div role="gridcell">${buildLine()}</div>`)}</div>`;
const buildClass = () => (getRandomInteger(3) ? "" : ` class="${pickItem(CLASSES)}"`);

function buildBlock(depth) {
  const buildChildren = () => repeatText(2 + getRandomInteger(2), () => buildBlock(depth - 1));
  const containers = [
    () => `<div${buildClass()}>${buildChildren()}</div>`,
    () => `<section${buildClass()}><h3>${buildWords()}</h3>${buildChildren()}</section>`,
    () => `<details open><summary>${buildWords()}</summary>${buildChildren()}</details>`,
  ];
  const leaves = [
    () => `<p${buildClass()}>${buildLine()}${buildLine()}</p>`,
    () => `<ol${buildClass()}>${repeatText(4, () => `<li>${buildLine()}`)}</ol>`,
    () => `<div role="grid"${buildClass()}>${repeatText(3, buildGridRow)}</div>`,
    () => `<table${buildClass()}>${repeatText(4, buildRow)}</table>`,
  ];
  return pickItem(depth ? containers : leaves)();
}

const BLOCKS = "div, section, p, ol, li, table, tr, td";
const MUTATIONS = {
  "replace text": () => pickElement("b, i, a, span, h3, th")?.replaceChildren(getRandomInteger(4) ? buildWords() : ""),
  "toggle class": () => pickElement(BLOCKS)?.classList.toggle(pickItem(CLASSES)),
  "remove cover": () => pickElement(".cover")?.classList.remove("cover"),
  "remove class": () => pickElement("[class]")?.removeAttribute("class"),
  "set attribute": () => pickElement(BLOCKS)?.setAttribute("data-state", pickItem(["open", "closed"])),
  "set margin": () => pickElement(BLOCKS)?.style.setProperty("margin-top", `${getRandomInteger(60)}px`),
  "insert block": () => pickElement("p, ol, table")?.insertAdjacentHTML("beforebegin", buildBlock(0)),
  "insert row": () => pickElement("tr")?.insertAdjacentHTML("afterend", buildRow()),
  "span rows": () => pickElement("td")?.setAttribute("rowspan", "2"),
  remove: () => pickElement("li, tr, p, label, span")?.remove(),
  move: () => pickElement("li")?.before(pickElement("li")),
  "toggle details": () => pickElement("details")?.toggleAttribute("open"),
  "set value": () => Object.assign(pickElement("input:not([type])") ?? {}, { value: buildWords() }),
  check: () => Object.assign(pickElement("[type=checkbox], [type=radio]") ?? {}, { checked: getRandomInteger(2) }),
  select: () => Object.assign(pickElement("select") ?? {}, { selectedIndex: getRandomInteger(2) }),
  focus: () => pickElement("input, button, a")?.focus({ preventScroll: getRandomInteger(2) }),
  "load image": () => Object.assign(pickElement("img") ?? new Image(), { src: buildImageUrl() }).decode(),
  "scroll element": () => pickElement(".scroller, .short")?.scrollTo(0, getRandomInteger(200)),
  "scroll page": () => scrollTo(0, getRandomInteger(1500)),
};

/** Returns the name of the change. */
globalThis.mutatePage = async () => {
  const name = pickItem(Object.keys(MUTATIONS));
  await MUTATIONS[name]();
  return name;
};

/** Makes the next snapshot reread every element, and changes nothing that is rendered. */
globalThis.editStyleSheet = () => document.styleSheets[0].deleteRule(document.styleSheets[0].insertRule("x {}"));

document.write(`<style>${RULES.join("\n")}</style><div id="content">${repeatText(3, () => buildBlock(2))}</div>`);
