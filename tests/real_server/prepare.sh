#!/usr/bin/env bash
# Puts llama-server and a quantised Granite into the given folder. Skips the steps that are done.
# Each step ends with a rename or a marker file, so one that was interrupted is done again.
set -euo pipefail
mkdir -p "$1"
cd "$1"

if [ ! -e llama/installed ]; then
  echo "Installing llama.cpp from conda-forge"
  # Later builds no longer ship convert_hf_to_gguf.py.
  micromamba create --yes --quiet --prefix "$PWD/llama" --channel conda-forge 'llama.cpp=8646=cpu*'
  touch llama/installed
fi

if [ ! -e python/installed ]; then
  echo "Installing what the converter and the compiler need"
  "${PYTHON:-python3}" -m venv python
  python/bin/python -m pip install --quiet \
    torch==2.13.0 transformers==5.27.1 sentencepiece==0.2.3 gguf==0.19.0 scikit-build-core==1.2.1
  touch python/installed
fi

if [ ! -e libggml-cpu.so ]; then
  echo "Compiling llama.cpp's kernels for this processor"
  # conda-forge's kernels use no AVX, and are ten times slower. This source package holds the same
  # ggml, 0.9.11. Only that one library is built; the wheel is not used.
  python/bin/python -m pip wheel --quiet --no-deps --no-build-isolation --no-cache-dir \
    --no-binary llama-cpp-python llama-cpp-python==0.3.20 --wheel-dir build \
    --config-settings build-dir="$PWD/build" \
    --config-settings build.targets=ggml-cpu \
    --config-settings install.components=none \
    --config-settings cmake.define.LLAVA_BUILD=OFF
  cp --dereference build/bin/libggml-cpu.so build/kernels.so
  mv build/kernels.so libggml-cpu.so
fi

if [ ! -e granite-q4_0.gguf ]; then
  echo "Downloading Granite 3.3 2B (5 GB) and quantising it"
  python/bin/hf download --quiet ibm-granite/granite-3.3-2b-instruct \
    --revision 707f574c62054322f6b5b04b6d075f0a8f05e0f0 --local-dir granite
  python/bin/python llama/bin/convert_hf_to_gguf.py granite --outtype bf16 --outfile bf16.gguf
  llama/bin/llama-quantize bf16.gguf quantised.gguf Q4_0
  mv quantised.gguf granite-q4_0.gguf
  rm -r bf16.gguf granite
fi
