"""Compare the converted embedded models with transformers, and print the expected tokens.

Needs torch and transformers, which skilleval does not:

    python benchmarks/check_conversion.py > tests/data/expected_tokens.json

The tokens come from transformers alone, in float32.
tests/models/test_local_model.py holds ours to them.
"""

import json

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from skilleval.models.local.catalog import CHECKPOINTS

SYSTEM = "You are a helpful assistant."
CHATS = [
    (SYSTEM, "What is the capital of France?"),
    (SYSTEM, "Count from 1 to 10, separated by commas."),
    (SYSTEM, "List the days of the week."),
    ("Repeat the user's text exactly.", "Café 北京 costs 12.50 €"),
    # Longer than one chunk of the runtime's prefill.
    (SYSTEM + " The sky is blue. Grass is green." * 70, "What colour is grass?"),
]

expected = {}
for name, checkpoint in CHECKPOINTS.items():
    source = {
        "pretrained_model_name_or_path": checkpoint.repository,
        "revision": checkpoint.revision,
    }
    tokenizer = AutoTokenizer.from_pretrained(**source)
    model = AutoModelForCausalLM.from_pretrained(**source, dtype=torch.float32)
    expected[name] = []
    for system, user in CHATS:
        chat = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        given = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        prompt = given["input_ids"][0].tolist()
        new = model.generate(**given, max_new_tokens=16, do_sample=False)[0, len(prompt) :].tolist()
        new = [token for token in new if token != tokenizer.eos_token_id]
        expected[name].append({"system": system, "user": user, "prompt": prompt, "tokens": new})
print(json.dumps(expected))
