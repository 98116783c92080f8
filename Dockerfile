FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY app app
RUN python -m venv /opt/limen && /opt/limen/bin/pip install --no-cache-dir -c constraints.txt ".[cluster]"

FROM python:3.11-slim
RUN useradd --system --uid 10001 --home-dir /data limen && install -d -o limen -m 700 /data
COPY --from=build /opt/limen /opt/limen
ENV PATH=/opt/limen/bin:$PATH LIMEN_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz', timeout=4)"]
ENTRYPOINT ["limen"]
# A container's output is its log, which is no place for a key.
CMD ["serve", "--host", "0.0.0.0", "--no-show-key"]
