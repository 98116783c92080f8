"""How the console is served. These need no browser."""

from tests.serving import Api


def test_the_page_needs_no_key_and_has_a_strict_policy(server):
    anyone = Api(server.url, key=None)
    reply = anyone.get("/")
    assert int(reply.headers["content-length"]) == len(reply.content) > 0
    policy = reply.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert "javascript" in anyone.get("/console/js/main.js").headers["content-type"]
    assert anyone.get("/console/missing.js").status_code == 404
    assert not {"/", "/console"} & anyone.get("/openapi.json").json()["paths"].keys()
