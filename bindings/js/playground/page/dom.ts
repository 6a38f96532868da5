// Finds and makes elements. Text only ever goes in as text.

export function find<T extends Element = HTMLElement>(
  selector: string,
  within: ParentNode = document,
): T {
  return within.querySelector<T>(selector)!;
}

export function setText(selector: string, text: string, within: ParentNode = document): void {
  find(selector, within).textContent = text;
}

/** A copy of what a `<template>` holds. */
export function stamp(selector: string): HTMLElement {
  return find<HTMLTemplateElement>(selector).content.firstElementChild!.cloneNode(
    true,
  ) as HTMLElement;
}

export function svg(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}
