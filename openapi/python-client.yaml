# For openapi-python-client, which otherwise leaves out replies of these types.
content_type_overrides:
  application/zip: application/octet-stream
  image/jpeg: application/octet-stream
