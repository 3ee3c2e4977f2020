"""The one training loop: seeded, resumable, on whatever hardware accelerate finds."""

import math
import random
import shutil
import time
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn
from tqdm import tqdm

from nlp.training.recipe import Recipe, Unusable

Example = TypeVar("Example", bound=Sized)
Curve = list[dict[str, float]]  # the validation scores, as training went on

CHECKPOINT_SECONDS = 180
CHECKS = 5  # validations in a run, besides those that end an epoch

clock = time.monotonic


@dataclass
class _Progress:
    step: int = 0
    rows: int = 0
    seconds: float = 0
    curve: Curve = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def state_dict(self) -> dict[str, Any]:
        return vars(self)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    @property
    def best(self) -> dict[str, float]:
        return min(self.curve, key=lambda point: point["loss"])

    def is_stale(self, patience: int | None) -> bool:
        if not (patience and self.curve):
            return False
        return self.curve[-1]["epoch"] - self.best["epoch"] >= patience


def fit(
    model: nn.Module,
    epochs: Sequence[Sequence[Example]],
    collate: Callable[[list[Example]], dict[str, Tensor]],
    recipe: Recipe,
    checkpoints: Path,
    validate: Callable[[], dict[str, float]] | None = None,
) -> Curve:
    """Minimise `model(**collate(batch))`, carrying on from `checkpoints` if it holds any."""
    accelerator = Accelerator(
        mixed_precision="bf16" if _has_bfloat16() else "no",
        # XLNet has weights that no input reaches.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    draw, workers = random.Random(recipe.seed), accelerator.num_processes
    batches = [batch for epoch in epochs for batch in _batches(epoch, recipe, draw)]
    batches = batches[accelerator.process_index :: workers][: len(batches) // workers]
    if not batches:
        raise Unusable(f"There are too few rows for {workers} processes.")
    steps, progress = min(len(batches), recipe.steps or len(batches)), _Progress()

    def share_done(ahead: float = 0) -> float:
        return max(
            (progress.step + ahead) / steps, progress.seconds / 60 / (recipe.minutes or math.inf)
        )

    def epoch() -> float:
        return progress.step * len(epochs) / len(batches)

    def stage() -> tuple[int, int]:
        return int(epoch()), int(CHECKS * share_done())

    network, optimizer = accelerator.prepare(model, _optimizer(model, recipe))
    accelerator.register_for_checkpointing(progress)
    if saved := sorted(checkpoints.glob("step-*")):
        accelerator.load_state(str(saved[-1]))

    network.train()
    bar = tqdm(None, "Training", steps, initial=progress.step, mininterval=1, smoothing=0)
    average, saved_at = 0.0, clock()
    while share_done() < 1 and not progress.is_stale(recipe.patience):
        batch, began, stage_before = batches[progress.step], clock(), stage()
        for group in optimizer.param_groups:
            group["lr"] = group["full_rate"] * recipe.pace(
                progress.step, int(epoch()), share_done(0.5)
            )
        loss = network(**{key: x.to(accelerator.device) for key, x in collate(batch).items()})
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        average = 0.98 * average + 0.02 * loss.item() if average else loss.item()
        if not math.isfinite(average):
            raise Unusable("Training has diverged. Try a lower --rate.")

        progress.step += 1
        progress.rows += len(batch) * workers
        # Processes go by one time, or they would take different rates and stop at different steps.
        took = torch.tensor(clock() - began, device=accelerator.device)
        progress.seconds += accelerator.reduce(took, "mean").item()
        if validate and stage() != stage_before:
            model.eval()
            with accelerator.autocast():
                progress.curve.append({"epoch": epoch(), "rows": progress.rows, **validate()})
            model.train()
            if recipe.patience and progress.best is progress.curve[-1]:
                progress.best_weights = {k: x.clone() for k, x in model.state_dict().items()}
        if clock() - saved_at > CHECKPOINT_SECONDS:
            _save(accelerator, checkpoints, progress.step)
            saved_at = clock()
        bar.total = max(progress.step, round(progress.step / share_done()))
        bar.set_postfix(loss=f"{average:.3f}", refresh=False)
        bar.update()
    bar.close()

    _save(accelerator, checkpoints, progress.step)
    if progress.best_weights:
        model.load_state_dict(progress.best_weights)
    accelerator.unwrap_model(network, keep_fp32_wrapper=False).cpu().eval()
    return progress.curve


def _has_bfloat16() -> bool:
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu._is_avx512_bf16_supported())  # emulating it is slower than float32


def _optimizer(model: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    learning = [(name, p) for name, p in model.named_parameters() if p.requires_grad]
    groups = [
        {
            "params": [p for name, p in learning if name.startswith("encoder.") == inside],
            "full_rate": rate,
        }
        for inside, rate in ((True, recipe.rate), (False, recipe.head_rate or recipe.rate))
    ]
    if recipe.optimizer == "sgd":
        return torch.optim.SGD(groups)
    return (torch.optim.Adam if recipe.optimizer == "adam" else torch.optim.AdamW)(
        groups, fused=True
    )


def _batches(
    examples: Sequence[Example], recipe: Recipe, draw: random.Random
) -> list[list[Example]]:
    """Group examples of like length, so that little of a batch is padding."""
    rows, tokens = recipe.batch_rows or math.inf, recipe.batch_tokens or math.inf

    def fill(ordered: list[Example]) -> Iterator[list[Example]]:
        batch: list[Example] = []
        for example in ordered:
            if batch and (len(batch) >= rows or (len(batch) + 1) * len(example) > tokens):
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
    # On a GPU an LSTM's weights share one buffer, and safetensors would keep only the first.
    accelerator.save_state(str(checkpoints / "partial"), safe_serialization=False)
    (checkpoints / "partial").rename(checkpoints / f"step-{step:08}")
    for folder in older:
        shutil.rmtree(folder)
