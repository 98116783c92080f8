"""Detection and comparison, which need no gallery."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.arrays import Floats
from app.errors import InvalidInput, Unavailable
from app.matching.compare import compare as compare_features
from app.matching.scoring import SetMethod
from app.options import Options, Recipe
from app.service.actor import Actor
from app.service.context import Limen
from app.service.enrolment import FAULTS_OF_ONE_FILE
from app.service.picking import one_usable_face
from app.service.schemas.identification import (
    Comparison,
    DetectedFace,
    Detection,
    FrameOptions,
    Media,
)
from app.service.uploads import Upload, joint_sha256


def detect(
    limen: Limen, uploads: Sequence[Upload], options: FrameOptions, paths: bool
) -> Detection:
    recipe = Recipe(limen.catalog.detector, None)
    seen = limen.observe(uploads, recipe, replace(options.pipeline_options(), crops="none"))
    faces = [DetectedFace.of(face, paths=paths) for face in seen.faces]
    return Detection(detector=recipe.detector, media=Media.model_validate(seen.media), faces=faces)


def compare(
    limen: Limen,
    actor: Actor,
    a: Sequence[Upload],
    b: Sequence[Upload],
    descriptor: str | None,
    method: SetMethod,
) -> Comparison:
    descriptor = descriptor or limen.default_descriptor
    recipe = Recipe(limen.catalog.detector, descriptor)
    try:
        space = limen.catalog.space(descriptor, recipe.detector)
    except Unavailable as error:
        raise InvalidInput(error.code, error.detail) from None
    sets = _features(limen, "a", a, recipe), _features(limen, "b", b, recipe)
    distance, raw_distance = compare_features(space, *sets, method)
    result = Comparison(
        descriptor=descriptor, method=method, distance=distance, raw_distance=raw_distance
    )
    with limen.database.write(flush=False) as connection:
        actor.log(
            connection,
            "compare",
            input_sha256=joint_sha256([*a, *b]),
            version=space.version,
            **result.model_dump(),
        )
    return result


def _features(limen: Limen, side: str, uploads: Sequence[Upload], recipe: Recipe) -> Floats:
    """Each file by itself: photos of one person need not be frames of one scene."""

    def of_one(upload: Upload) -> Floats:
        try:
            faces = limen.observe([upload], recipe, Options(crops="none")).faces
            return one_usable_face(faces).features
        except FAULTS_OF_ONE_FILE as error:
            cause = error.detail.partition(" Pick one")[0]
            error.detail = f"{upload.filename} in `{side}`: {cause}"
            raise

    return np.concatenate(limen.each(of_one, uploads))
