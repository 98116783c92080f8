"""The two servers that Limen is compared with. Both keep their gallery in memory, with no keys.

    PEER=recipe LIMEN_MODELS_DIR=... uvicorn --factory benchmarks.peers:create_app

`recipe` is what most Python face servers do, with Limen's own models in float32. `dlib` is the
face_recognition package, as its documentation uses it.
"""

import os
import tempfile
import threading
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from fastapi import FastAPI, Form, UploadFile

from app import models
from app.inference import runtime

EMBEDDER_POINTS = 128 * np.array(
    [(0.3156, 0.4616), (0.6826, 0.4616), (0.5003, 0.6405), (0.3495, 0.8247), (0.6534, 0.8247)], "f"
)


class Recipe:
    threshold = 0.44

    def __init__(self):
        folder, core = Path(os.environ["LIMEN_MODELS_DIR"]), runtime().Core()
        threads = int(os.environ.get("PEER_THREADS", os.cpu_count()))
        cv2.setNumThreads(threads)
        settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
        settings["ENABLE_CPU_PINNING"] = False
        self.detector = cv2.FaceDetectorYN.create(folder / models.DETECTOR, "", (320, 320), 0.7)
        self.landmarks, self.embedder = (
            core.compile_model(folder / f"{name}.xml", "CPU", settings)
            for name in (models.LANDMARKS, models.EMBEDDER)
        )

    def faces(self, image):
        self.detector.setInputSize(image.shape[1::-1])
        found = self.detector.detect(image)[1]
        for x, y, width, height in [] if found is None else found[:, :4].clip(0).astype(int):
            face = image[y : y + height, x : x + width]
            if face.size:
                points = self.landmarks(cv2.dnn.blobFromImage(face, size=(48, 48)))[0].reshape(5, 2)
                points = points * face.shape[1::-1] + (x, y)
                move = cv2.estimateAffinePartial2D(points, EMBEDDER_POINTS, method=cv2.LMEDS)[0]
                aligned = cv2.warpAffine(image, move, (128, 128))
                embedding = self.embedder(cv2.dnn.blobFromImage(aligned))[0].ravel()
                yield (x, y, width, height), embedding / np.linalg.norm(embedding)

    def distances(self, gallery, embedding):
        return 1 - gallery @ embedding


class Dlib:
    threshold = 0.6

    def faces(self, image):
        import face_recognition

        rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        places = face_recognition.face_locations(rgb)
        encodings = face_recognition.face_encodings(rgb, places)
        for (top, right, bottom, left), encoding in zip(places, encodings, strict=True):
            yield (left, top, right - left, bottom - top), encoding

    def distances(self, gallery, embedding):
        return np.linalg.norm(gallery - embedding, axis=1)


def frames(upload):
    content = upload.file.read()
    if (image := cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)) is not None:
        yield image
        return
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        capture = cv2.VideoCapture(file.name)
        while (frame := capture.read()[1]) is not None:
            yield frame


def create_app():
    app, lock = FastAPI(), threading.Lock()
    engine = {"recipe": Recipe, "dlib": Dlib}[os.environ["PEER"]]()
    names, rows, stacked = [], [], {}

    @app.post("/enrol")
    def enrol(files: UploadFile, subject: Annotated[str, Form()]):
        with lock:
            found = [face for frame in frames(files) for face in engine.faces(frame)]
            if found:
                names.append(subject)
                rows.append(max(found, key=lambda face: face[0][2])[1])
                stacked.clear()
        return {"enrolled": bool(found)}

    @app.post("/identify")
    def identify(files: UploadFile):
        answers = []
        with lock:
            if not stacked:
                stacked["gallery"] = np.array(rows)
            for frame in frames(files):
                for box, embedding in engine.faces(frame):
                    distances = engine.distances(stacked["gallery"], embedding)
                    nearest = int(distances.argmin())
                    name = names[nearest] if distances[nearest] <= engine.threshold else None
                    answers.append({"box": [*map(int, box)], "name": name})
        return answers

    return app
