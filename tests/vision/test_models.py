"""Fetching the stock models, and plugging in one's own."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from app import models
from app.errors import Unavailable
from app.options import Options, Recipe
from app.pipeline import Observer
from tests.corpus import jpeg, models_dir
from tests.pictures import orl_scene
from tests.serving import Server


@pytest.fixture
def maker(tmp_path):
    (tmp_path / "model.bin").write_bytes(b"weights")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def listed(url, content=b"weights"):
    return [models.ModelFile("model.bin", url, hashlib.sha256(content).hexdigest())]


def test_a_model_is_fetched_and_a_damaged_one_replaced(maker, tmp_path):
    folder, files = tmp_path / "models", listed(f"{maker}/model.bin")
    assert models.missing(folder, files) == ["model.bin"]
    models.fetch(folder, files=files)
    (folder / "model.bin").write_bytes(b"weigh")
    models.fetch(folder, files=files)
    assert (folder / "model.bin").read_bytes() == b"weights"


@pytest.mark.parametrize(("name", "cause"), [("model.bin", "checksum"), ("gone", "HTTPError")])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(maker, tmp_path, name, cause):
    with pytest.raises(Unavailable, match=f"{cause}.*Copy the file into"):
        models.fetch(tmp_path / "models", files=listed(f"{maker}/{name}", b"other"))
    assert list((tmp_path / "models").iterdir()) == []


def test_the_checksums_are_those_of_the_published_files():
    for file in models.FILES:
        assert hashlib.sha256((models_dir() / file.name).read_bytes()).hexdigest() == file.sha256


def write_own_model(path):
    """Edges on a coarse grid: weak, but a real descriptor with ArcFace's input and output."""
    edge = np.tile(np.repeat([[1], [-1]], 4, axis=0), (3, 1, 8))
    kernels = np.stack([edge, edge.transpose(0, 2, 1)]).astype(np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["face", "kernels"], ["edges"], strides=[7, 7], pads=[1] * 4),
            helper.make_node("Flatten", ["edges"], ["embedding"]),
        ],
        "own",
        [helper.make_tensor_value_info("face", TensorProto.FLOAT, ["batch", 3, 112, 112])],
        [helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["batch", 512])],
        [numpy_helper.from_array(kernels, "kernels")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)


def test_features_in_the_fastest_precision_match_those_in_float32(with_models):
    exact = Observer(models_dir(), with_models.limits, float32=True)
    for person in range(1, 41, 4):
        task = [jpeg(orl_scene(person, 0))], Recipe("yunet", "neural"), Options()
        [fast], [slow] = with_models.observe(*task).faces, exact.observe(*task).faces
        assert np.vdot(fast.features, slow.features) > 0.99


def test_an_operators_model_names_nobody_until_it_is_calibrated(tmp_path):
    folder = shutil.copytree(models_dir(), tmp_path / "models", copy_function=shutil.copyfile)
    folder.chmod(0o700)
    write_own_model(folder / "own.onnx")
    (folder / "own.toml").write_bytes(b'\xef\xbb\xbffile = "own.onnx"\r\n')
    (folder / "misspelt.toml").write_text('file = "own.onnx"\ndimensions = 512\n')
    people = [str(person) for person in range(1, 13)]

    def picture(person, number):
        return jpeg(orl_scene(int(person), number))

    with Server(tmp_path, models_dir=folder) as server:
        api = server.api
        refusal = api.post("/v1/galleries", json={"name": "a", "descriptor": "misspelt"})
        assert "dimensions" in refusal.json()["detail"]

        gallery = api.new_gallery(descriptor="own")
        for person in people:
            api.enrol(gallery, person, picture(person, 0))
        [face] = api.faces(gallery, picture("1", 0))
        assert (face["decision"], face["distance"]) == ("possible", pytest.approx(0, abs=1e-3))

        footage = [("known", picture(person, 1)) for person in people]
        api.post(f"{gallery}/calibration", files=footage, data={"subjects": people})
        assert api.named(gallery, picture("1", 0)) == ["1"]
        assert [n for p in range(20, 30) for n in api.named(gallery, picture(p, 0))] == []
