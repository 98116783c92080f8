// Why a file was not enrolled, and the way on where there is one.

import { upload } from "../api.js";
import { h } from "../dom.js";
import { clock } from "../format.js";
import { button } from "../ui/forms.js";
import { isVideo, place, sizeOf, stage, thumbnail } from "../ui/media.js";
import { badge } from "../ui/states.js";

async function faceChooser(faces, file, media, retry) {
  const isStill = media && !isVideo(media);
  // A browser may size a clip differently from Limen, or not open the file at all.
  const size = isStill ? sizeOf(media) : (await upload("detect", { files: file })).media;
  const choice = (selector, { box, time_s }, index, ...content) => {
    const pick = { box: [box.x, box.y, box.width, box.height].join(), time_s };
    const properties = { type: "button", "aria-label": `Face ${index + 1}` };
    return h(selector, { ...properties, onclick: () => retry(pick) }, content);
  };
  const ordered = faces.toSorted((a, b) => a.box.x - b.box.x);

  if (isVideo(media)) {
    const choices = h("div.choices");
    for (const [index, face] of ordered.entries()) {
      const crop = h("span.portrait", await thumbnail(media, size, face.box, face.time_s));
      choices.append(choice("button.choice", face, index, crop, clock(face.time_s)));
    }
    return choices;
  }
  const boxes = ordered.map((face, index) => {
    const label = h("span", size.kind === "video" ? clock(face.time_s) : index + 1);
    return place(choice("button.box.busy", face, index, label), face.box, size);
  });
  const blind = "This browser cannot show the file. The boxes mark where the faces are.";
  return [stage(size, media, boxes), !media && h("small", blind)];
}

/** `retry(fields)` sends the file again. */
export async function refusal(error, file, media, retry) {
  const refused = (text, cure) => [badge("refused"), h("p", text), cure];
  const anyway = (label) => button(label, () => retry({ allow_conflict: true }));
  const failed = (problem) =>
    refused(
      problem.message,
      button("Try again", () => retry()),
    );
  switch (error.code) {
    case "several_faces":
    case "no_face_there":
      return faceChooser(error.faces, file, media, retry).then(
        (chooser) => [
          h("p", `${error.faces.length} faces were found. Click the right one.`),
          chooser,
        ],
        failed,
      );
    case "matches_other_subject":
      return refused(
        `This face matches ${error.subject.name}, who is already enrolled.`,
        anyway("It is someone else: enrol"),
      );
    case "not_this_subject":
      return refused(
        "This face is unlike the person's other pictures.",
        anyway("It is the same person: enrol"),
      );
    default:
      return error instanceof Error ? failed(error) : refused(error.detail);
  }
}
