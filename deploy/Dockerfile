FROM python:3.11-slim

# The CPU build of torch is a tenth the size. For a GPU worker, build with TORCH_INDEX= (empty).
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu

WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir --constraint requirements.txt \
    ${TORCH_INDEX:+--extra-index-url "$TORCH_INDEX"} torch
COPY . .
RUN pip install --no-cache-dir --constraint requirements.txt . \
    && useradd --create-home earmark \
    && install --directory --owner earmark /data

USER earmark
WORKDIR /data
ENV EARMARK_HOME=/data HF_HOME=/data/cache/huggingface
EXPOSE 8000
CMD ["gunicorn", "--config", "python:webapp.gunicorn", "--bind", "0.0.0.0:8000"]
