"""The OpenAPI description, put in the shape that SDK generators read best."""

from typing import Any

from fastapi import FastAPI

from app.api.problems import MEDIA_TYPE, Problem

SCHEMAS = "#/components/schemas/"
FOR_EVERY_KEYED_ROUTE = {
    "401": "No key, or not a valid one.",
    "403": "The key's role or galleries do not allow this.",
    "404": "Something that the path names does not exist.",
    "409": "The request clashes with what is stored.",
    "422": "The request cannot be done as asked.",
    "429": "The key has passed its rate; see `Retry-After`.",
    "503": "Busy, or something needed is missing for now; see `Retry-After`.",
    "507": "The disk is full.",
}
FOR_BODIES = {
    "400": "The body cannot be read.",
    "413": "A limit on size was passed.",
    "415": "Not a form, or not a picture or a clip.",
}


def problem_response(description: str) -> dict[str, Any]:
    content = {MEDIA_TYPE: {"schema": {"$ref": SCHEMAS + "Problem"}}}
    return {"description": description, "content": content}


def describe(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema:
        return app.openapi_schema
    document = FastAPI.openapi(app)
    components = document["components"]
    schemas = components["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        del schemas[unused]
    problem = Problem.model_json_schema(ref_template=SCHEMAS + "{model}", mode="serialization")
    for name, schema in {**problem.pop("$defs"), "Problem": problem}.items():
        schemas.setdefault(name, schema)
    components["responses"] = {
        f"Problem{status}": problem_response(description)
        for status, description in sorted((FOR_EVERY_KEYED_ROUTE | FOR_BODIES).items())
    }
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for methods in document["paths"].values():
        for operation in methods.values():
            _finish(operation, schemas)
    return document


def _finish(operation: dict[str, Any], schemas: dict[str, Any]) -> None:
    body = operation.get("requestBody")
    if "security" in operation:
        statuses = FOR_EVERY_KEYED_ROUTE | (FOR_BODIES if body else {})
        for status in sorted(statuses):
            operation["responses"][status] = {"$ref": f"#/components/responses/Problem{status}"}
    for parameter in operation.get("parameters", []):
        _without_null(parameter["schema"])
    if body and (form := body["content"].get("multipart/form-data")):
        fields = schemas[form["schema"]["$ref"].removeprefix(SCHEMAS)]["properties"]
        for field in fields.values():
            _without_null(field)


def _without_null(schema: dict[str, Any]) -> None:
    """A form or a query cannot carry null; a generated client would send the text "None"."""
    if {"type": "null"} in schema.get("anyOf", []):
        [kind] = [option for option in schema.pop("anyOf") if option != {"type": "null"}]
        schema.update(kind)
