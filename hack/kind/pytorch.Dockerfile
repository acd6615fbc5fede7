# PyTorch for CPUs, a fraction of the size of the CUDA image that the hub chart's runtime names.
FROM python:3.12-slim
RUN pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu torch==2.9.1 numpy
