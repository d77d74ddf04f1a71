"""Trains the local model and writes its weights: python -m training --public FOLDER

A stage whose result is in the work folder is not run again.
"""

import argparse
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModel

from memgraph.judges.local.vocabulary import WEIGHTS, Vocabulary
from training import embedder, examples, judge, network, rounds, vocabulary
from training.export import export
from training.fitting import fit
from training.trunk import TrunkStates

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"  # its word list says which pieces are English words


def write_shared_parts(base):
    english = set(Path(hf_hub_download(ENGLISH, "vocab.txt")).read_text("utf-8").split())
    description, rows = vocabulary.prune(Path(hf_hub_download(network.BASE, "tokenizer.json")), english)
    vocabulary.save(WEIGHTS, description, base.embeddings.word_embeddings.weight.detach().numpy()[rows])
    export(network.Trunk(base), "trunk", WEIGHTS)


def train_judge(tower, states, builder, options):
    for name, (draw, rate) in rounds.ROUNDS.items():
        saved = options.work / f"{name}.pt"
        if saved.exists():
            tower.load_state_dict(torch.load(saved))
        elif name in options.stages:
            chance = examples.seeded()
            epochs = draw(rounds.Round(builder, options.public, chance, tower, states))
            states.prepare(ids for epoch in epochs for example in epoch for ids, _ in judge.turns_of(example))
            batches = [batch for epoch in epochs for batch in judge.batches(epoch, chance)]
            fit(tower, batches, lambda batch: judge.losses(tower, states, batch).sum() / 24, rate, name)
            torch.save(tower.state_dict(), saved)
            export(tower, "judge", WEIGHTS)


def main():
    stages = ["embedder", *rounds.ROUNDS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public", type=Path, help="the folder with requests/, service/ and chat/")
    parser.add_argument("--work", type=Path, default=Path("training/work"), help="where stages are saved")
    parser.add_argument("--stages", nargs="+", choices=stages, default=stages)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    base = AutoModel.from_pretrained(network.BASE)
    if not (WEIGHTS / "trunk.onnx").exists():
        write_shared_parts(base)
    words = Vocabulary()
    states, builder = TrunkStates(network.Trunk(base), words, options.work), examples.Builder(words)
    if "embedder" in options.stages and not (options.work / "embedder.pt").exists():
        tower = network.Embedder(base)
        embedder.train(tower, states, builder, examples.seeded())
        torch.save(tower.state_dict(), options.work / "embedder.pt")
        export(tower, "embedder", WEIGHTS)
    train_judge(network.Judge(base), states, builder, options)


main()
