"""The one training loop: seeded, resumable, on whatever hardware accelerate finds."""

import random
import shutil
import time
from collections.abc import Callable, Iterator, Sequence, Sized
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from nlp.training.export import restore
from nlp.training.recipe import Recipe

Example = TypeVar("Example", bound=Sized)

CHECKPOINT_SECONDS = 180
HEAD_RATE = 1e-3  # a head that starts from noise must learn faster than its encoder


def fit(
    model: nn.Module,
    epochs: Sequence[Sequence[Example]],
    collate: Callable[[list[Example]], dict[str, Tensor]],
    recipe: Recipe,
    checkpoints: Path,
) -> None:
    """Minimise `model(**collate(batch))`, carrying on from `checkpoints` if it holds any."""
    accelerator = Accelerator(mixed_precision="bf16" if _has_bfloat16() else "no")
    draw = random.Random(recipe.seed)
    batches = [batch for epoch in epochs for batch in _batches(epoch, recipe.batch_tokens, draw)]
    workers = accelerator.num_processes
    batches = batches[accelerator.process_index :: workers][: len(batches) // workers][
        : recipe.steps
    ]

    optimizer = torch.optim.AdamW(_parameter_groups(model, recipe), fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 16, len(batches))
    if recipe.continues:
        restore(model, Path(recipe.base))
    network, stepper = accelerator.prepare(model, optimizer)
    accelerator.register_for_checkpointing(schedule)
    if saved := sorted(checkpoints.glob("step-*")):
        accelerator.load_state(str(saved[-1]))

    network.train()
    done, saved_at = schedule.last_epoch, time.monotonic()
    bar = tqdm(batches[done:], "Training", len(batches), initial=done, mininterval=1, smoothing=0)
    average = 0.0
    for batch in bar:
        loss = network(**{key: x.to(accelerator.device) for key, x in collate(batch).items()})
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(network.parameters(), 1.0)
        stepper.step()
        schedule.step()
        stepper.zero_grad()
        average = 0.98 * average + 0.02 * loss.item() if average else loss.item()
        bar.set_postfix(loss=f"{average:.3f}", refresh=False)
        if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            _save(accelerator, checkpoints, schedule.last_epoch)
            saved_at = time.monotonic()
    _save(accelerator, checkpoints, schedule.last_epoch)
    accelerator.unwrap_model(network, keep_fp32_wrapper=False).cpu().eval()
    accelerator.end_training()
    if not accelerator.is_main_process:
        raise SystemExit  # one process is enough to export and score


def _has_bfloat16() -> bool:
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu._is_avx512_bf16_supported())  # emulating it is slower than float32


def _parameter_groups(model: nn.Module, recipe: Recipe) -> list[dict[str, object]]:
    head_rate = recipe.rate if recipe.continues else HEAD_RATE
    named = list(model.named_parameters())
    return [
        {"params": [p for name, p in named if name.startswith("encoder.")], "lr": recipe.rate},
        {"params": [p for name, p in named if not name.startswith("encoder.")], "lr": head_rate},
    ]


def _batches(examples: Sequence[Example], tokens: int, draw: random.Random) -> list[list[Example]]:
    """Group examples of like length, so that little of a batch is padding."""

    def fill(ordered: list[Example]) -> Iterator[list[Example]]:
        batch: list[Example] = []
        for example in ordered:
            if batch and (len(batch) + 1) * len(example) > tokens:
                yield batch
                batch = []
            batch.append(example)
        yield batch

    batches = list(fill(sorted(examples, key=lambda e: len(e) * draw.uniform(0.93, 1.07))))
    draw.shuffle(batches)
    return batches


def _save(accelerator: Accelerator, checkpoints: Path, step: int) -> None:
    if not accelerator.is_main_process or (checkpoints / f"step-{step:08}").exists():
        return
    older = list(checkpoints.glob("step-*"))
    accelerator.save_state(str(checkpoints / "partial"))
    (checkpoints / "partial").rename(checkpoints / f"step-{step:08}")
    for folder in older:
        shutil.rmtree(folder)
