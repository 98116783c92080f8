import { h } from "../dom.js";
import { icon } from "./icons.js";
import { toast } from "./states.js";

/** Lets files be dropped anywhere on the element. */
export function takeDrops(element, onFiles) {
  element.addEventListener("dragover", () => element.classList.add("dropping"));
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("dropping");
    const { items, files } = event.dataTransfer;
    if (!files.length) return;
    event.preventDefault();
    event.stopPropagation();
    if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      toast("Drop the files themselves, or a ZIP of the folder.", "bad");
    } else onFiles([...files]);
  });
  return element;
}

/** It takes any file: Limen reads by content, and recorders use odd extensions. */
export function dropzone(title, hint, onFiles, { multiple = true } = {}) {
  const onchange = ({ target }) => {
    const files = [...target.files];
    target.value = "";
    if (files.length) onFiles(files);
  };
  const input = h("input.unseen", { type: "file", multiple, onchange });
  const text = h("span", h("strong", title), h("small", hint));
  return takeDrops(h("label.dropzone", input, icon("upload"), text), onFiles);
}
