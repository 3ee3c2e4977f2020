FROM python:3.12-slim

ENV FOODHUNTER_DATA_DIR=/data \
    FOODHUNTER_MONITOR_PORT=9464 \
    HF_HOME=/data/cache/huggingface \
    MPLCONFIGDIR=/data/cache/matplotlib

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && useradd --uid 10001 --create-home foodhunter \
    && install --directory --owner foodhunter --mode 700 /data

USER foodhunter
WORKDIR /data
VOLUME /data

HEALTHCHECK --interval=30s --start-period=120s \
    CMD python -c "import os, urllib.request as web; web.urlopen('http://127.0.0.1:%s/health' % os.environ['FOODHUNTER_MONITOR_PORT'], timeout=10)"

ENTRYPOINT ["foodhunter"]
CMD ["run"]
