"""Trains the local model and writes its weights: python -m training --public FOLDER

A stage whose result is in the work folder is not run again.
"""

import argparse
from pathlib import Path
from random import Random

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModel

from memgraph.judges.local.vocabulary import WEIGHTS, Vocabulary
from training import checker, embedder, judge, network, rounds, skim, vocabulary
from training.export import export, share_matrices
from training.trunk import TrunkStates

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"  # its word list says which pieces are English words


def write_shared_parts(base):
    english = set(Path(hf_hub_download(ENGLISH, "vocab.txt")).read_text("utf-8").split())
    description, rows = vocabulary.prune(Path(hf_hub_download(network.BASE, "tokenizer.json")), english)
    vocabulary.save(WEIGHTS, description, base.embeddings.word_embeddings.weight.detach().numpy()[rows])
    export(network.Trunk(base), "trunk", WEIGHTS)


def train_judge(tower, states, options):
    for name, (draw, rate) in rounds.ROUNDS.items():
        saved = options.work / f"{name}.pt"
        if saved.exists():
            tower.load_state_dict(torch.load(saved))
        elif name in options.stages:
            chance = Random(name)
            epochs = draw(rounds.Round(options.public, chance, tower, states))
            before = {key: value.clone() for key, value in tower.state_dict().items()}
            judge.train(tower, states, epochs, chance, rate, name)
            if name in rounds.BLENDED:
                tower.load_state_dict(
                    {k: v.lerp(before[k], rounds.BLENDED[name]) for k, v in tower.state_dict().items()}
                )
            torch.save(tower.state_dict(), saved)
            export(tower, "judge", WEIGHTS)


def main():
    stages = ["embedder", "skim", *rounds.ROUNDS, "checker"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public", type=Path, required=True, help="the folder of public conversations")
    parser.add_argument("--work", type=Path, default=Path("training/work"), help="where stages are saved")
    parser.add_argument("--stages", nargs="+", choices=stages, default=stages)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    base = AutoModel.from_pretrained(network.BASE)
    if not (WEIGHTS / "trunk.onnx").exists():
        write_shared_parts(base)
    states = TrunkStates(network.Trunk(base), Vocabulary(), options.work)
    if "embedder" in options.stages and not (WEIGHTS / "embedder.onnx").exists():
        tower = network.Embedder(base)
        embedder.train(tower, states, Random(0))
        export(tower, "embedder", WEIGHTS)
    if "skim" in options.stages:
        np.save(WEIGHTS / "skim.npy", skim.train(options.public, Vocabulary().every_vector()))
    tower = network.Judge(base)
    train_judge(tower, states, options)
    if "checker" in options.stages:
        export(checker.train(rounds.Round(options.public, Random(0), tower, states)), "checker", WEIGHTS)
        share_matrices(WEIGHTS / "checker.onnx", WEIGHTS / "judge.onnx")


main()
