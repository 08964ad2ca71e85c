"""From JSON Lines and pretrained vectors to a fine-tuned model, a classifier and an export.

python examples/workflow.py DOCUMENTS VECTORS [DIRECTORY]

Each line of DOCUMENTS is an object with "text" and "label". VECTORS is any vectors file. The static
embedding, which needs the [export] extra, is written to DIRECTORY (out/embedding).
"""

import argparse
import json
from pathlib import Path

import numpy as np

from w2v_gensim import TextCorpus, Word2Vec, tokenize

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("documents", type=Path)
parser.add_argument("vectors", type=Path)
parser.add_argument("output_directory", type=Path, nargs="?", default=Path("out/embedding"))
options = parser.parse_args()

model = Word2Vec.from_pretrained(options.vectors, TextCorpus(options.documents, field="text"))

with options.documents.open(encoding="utf-8-sig") as file:
    records = [json.loads(line) for line in file if line.strip()]
features = model.wv.get_mean_vectors(tokenize(record["text"] or "") for record in records)
classes, labels = np.unique([record["label"] for record in records], return_inverse=True)

# A least-squares classifier, with every fifth document's label held out.
features, is_held_out = np.c_[features, np.ones(len(labels))], np.arange(len(labels)) % 5 == 0
targets = np.eye(len(classes))[labels]
weights = np.linalg.lstsq(features[~is_held_out], targets[~is_held_out])[0]
accuracy = np.mean((features[is_held_out] @ weights).argmax(1) == labels[is_held_out])
print(f"held-out accuracy: {accuracy:.0%}")

omitted = model.wv.save_static_embedding(options.output_directory)
print(f"Wrote {len(model.wv) - len(omitted):,} words to {options.output_directory}")
