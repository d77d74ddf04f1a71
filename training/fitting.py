"""The optimiser's loop, which both towers share."""

import torch
from tqdm import tqdm


def fit(network, batches, loss_of, rate, name):
    """New parameters learn ten times as fast as the base model's."""
    named = [(key, value) for key, value in network.named_parameters() if value.requires_grad]
    is_new = {key: not key.startswith("stack") or key.endswith(("up.weight", "down.weight")) for key, _ in named}
    groups = [
        {"params": [value for key, value in named if not is_new[key]], "lr": rate},
        {"params": [value for key, value in named if is_new[key]], "lr": 10 * rate},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    warm = max(len(batches) // 25, 1)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm, (len(batches) - step) / len(batches))
    )
    network.train()
    recent = 0.0
    for batch in (bar := tqdm(batches, name, mininterval=30)):
        loss = loss_of(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        recent = 0.99 * recent + 0.01 * loss.item()
        bar.set_postfix(loss=f"{recent:.3f}", refresh=False)
    network.eval()
