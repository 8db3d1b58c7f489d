import functools
import itertools

import pytorch_lightning
import torch


def any_number_of_optimizers(configure):
    """Lets `configure_optimizers` give several optimizers, which `for_each_optimizer` steps."""

    @functools.wraps(configure)
    def configure_optimizers(self):
        given = configure(self)
        if self.automatic_optimization or getattr(self, "_optimizer_turns", None):
            turns = _OptimizerTurns(given)
            self.automatic_optimization = len(turns.frequencies) < 2
            self._optimizer_turns = None if self.automatic_optimization else turns
        return given

    return configure_optimizers


def for_each_optimizer(count_each=False, turns_span_epochs=False):
    """Makes a training step run once for each optimizer, with its index, as Lightning 1 did.

    From 1.6 on, `global_step` counted each optimizer. Before 1.4, the turns that `frequency` gave
    them did not start again with each epoch.
    """

    # Lightning refuses a step in whose signature it sees `optimizer_idx`, so there is no `wraps`.
    def decorate(step):
        def training_step(self, batch, batch_idx, *args, **kwargs):
            turns = getattr(self, "_optimizer_turns", None)
            if args or kwargs or (step.__defaults__ and not turns):
                return step(self, batch, batch_idx, *args, **kwargs)
            run = functools.partial(step, self, batch, batch_idx)
            if not turns:
                return run(0)
            turn = self.trainer.fit_loop.total_batch_idx if turns_span_epochs else batch_idx
            return turns.run(self, run, batch_idx, turn, count_each)

        return training_step

    return decorate


class _OptimizerTurns(pytorch_lightning.Callback):
    """Accumulates, clips and steps each optimizer in its turn, and steps the schedulers."""

    def __init__(self, given):
        given = list(given) if isinstance(given, (list, tuple)) else [given]
        if len(given) == 2 and isinstance(given[0], list):
            given, schedulers = given[0], given[1] if isinstance(given[1], list) else [given[1]]
        else:
            tables = [each for each in given if isinstance(each, dict) and "lr_scheduler" in each]
            schedulers = [each["lr_scheduler"] for each in tables]
        self.schedules = [each if isinstance(each, dict) else {} for each in schedulers]
        self.frequencies = [isinstance(each, dict) and each.get("frequency") for each in given]

    def run(self, module, step, batch_idx, turn, count_each):
        trainer = module.trainer
        if self not in trainer.callbacks:
            trainer.callbacks.append(self)
        is_last = trainer.is_last_batch or batch_idx + 1 == trainer.num_training_batches
        window = trainer.accumulate_grad_batches
        is_due = is_last or (batch_idx + 1) % window == 0
        active, results = list(enumerate(trainer.optimizers)), [None]
        if all(self.frequencies):
            place = turn % sum(self.frequencies)
            active = [active[sum(end <= place for end in itertools.accumulate(self.frequencies))]]

        @torch.enable_grad()
        def closure(index, optimizer):
            results.append(step(index))
            loss = results[-1]["loss"] if isinstance(results[-1], dict) else results[-1]
            if batch_idx % window == 0:
                module.on_before_zero_grad(optimizer)
                optimizer.zero_grad(set_to_none=False)
            if loss is not None:
                module.manual_backward(loss / window)
            return loss

        for index, optimizer in active:
            module.toggle_optimizer(optimizer)
            work = functools.partial(closure, index, optimizer)
            if not is_due:
                work()
            elif count_each or index == active[-1][0]:
                module.optimizers()[index].step(closure=work)  # This advances `global_step`.
            else:
                trainer.strategy.optimizer_step(optimizer, work)
            module.untoggle_optimizer(optimizer)
        if is_due:
            self.schedule(trainer, "step", batch_idx, [optimizer for _, optimizer in active])
        if is_last:
            self.schedule(trainer, "epoch", trainer.current_epoch, trainer.optimizers, False)
        return results[-1]

    def schedule(self, trainer, interval, count, optimizers, on_plateau=None):
        for index, options in enumerate(self.schedules):
            scheduler = trainer.lr_scheduler_configs[index].scheduler
            watches = isinstance(scheduler, torch.optim.lr_scheduler.ReduceLROnPlateau)
            is_due = (count + 1) % options.get("frequency", 1) == 0
            is_due = is_due and options.get("interval", "epoch") == interval
            if is_due and on_plateau in (None, watches) and scheduler.optimizer in optimizers:
                if not watches:
                    scheduler.step()
                elif options.get("strict", True) or options["monitor"] in trainer.callback_metrics:
                    scheduler.step(trainer.callback_metrics[options.get("monitor", "val_loss")])

    def on_before_optimizer_step(self, trainer, module, optimizer):
        if getattr(module, "_optimizer_turns", None) is self:
            module.clip_gradients(optimizer)

    def on_train_epoch_end(self, trainer, module):
        if getattr(module, "_optimizer_turns", None) is self:
            self.schedule(trainer, "epoch", trainer.current_epoch, trainer.optimizers, True)
