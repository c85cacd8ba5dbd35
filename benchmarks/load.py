"""Load test with real sockets: learners stream 5-second takes in real time to the default model.

class     All learners start and press Stop simultaneously, repeatedly.
autostop  Like `class`, but each take stops automatically.
steady    Each learner submits a take every 20 seconds, at a random offset.
overload  Like `steady`, beyond the server's capacity. Then 100 continue while the backlog drains.
"""

import argparse
import asyncio
import math
import random
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import psutil
import uvloop

from benchmarks.live_site import format_percentiles, run_empty_site
from benchmarks.load_client import SimulatedLearner, TakeOutcome, TakePayload

Population = Sequence[tuple[SimulatedLearner, list[TakePayload]]]

PERIOD_SECONDS = 20
BASELINE_LEARNER_COUNT = 100
DEFAULTS = {
    "class": {"learners": 30, "seconds": 100},
    "autostop": {"learners": 30, "seconds": 100},
    "steady": {"learners": BASELINE_LEARNER_COUNT, "seconds": 600},
    "overload": {"learners": 1200, "seconds": 60},
}
_DRAIN_TIMEOUT_SECONDS = 600
_MEMORY_INTERVAL_COUNT = 10


async def run_synchronized_takes(
    population: Population, args: argparse.Namespace, outcomes: list[TakeOutcome]
) -> None:
    end = time.monotonic() + args.seconds
    while (start := time.monotonic() + 1) < end:
        async with asyncio.TaskGroup() as task_group:
            for learner, payloads in population:
                outcomes.append(outcome := TakeOutcome(start))
                payload, manual_stop = random.choice(payloads), args.scenario == "class"
                task_group.create_task(
                    learner.submit_take(payload, outcome, manual_stop=manual_stop)
                )


async def run_staggered_takes(
    population: Population, args: argparse.Namespace, outcomes: list[TakeOutcome]
) -> None:
    """Submit a take per learner every `PERIOD_SECONDS`, or later if a result is still pending."""
    begin = time.monotonic()
    baseline_count = BASELINE_LEARNER_COUNT if args.scenario == "overload" else 0
    end_times = {"surge": begin + args.seconds, "baseline": math.inf}

    async def submit_takes(
        learner: SimulatedLearner, payloads: list[TakePayload], group: str
    ) -> None:
        start = begin + random.uniform(0, PERIOD_SECONDS)
        while start < end_times[group]:
            outcomes.append(outcome := TakeOutcome(start))
            await learner.submit_take(random.choice(payloads), outcome, manual_stop=True)
            start = max(start + PERIOD_SECONDS, time.monotonic())

    async with asyncio.TaskGroup() as task_group:
        for member in population[:baseline_count]:
            task_group.create_task(submit_takes(*member, "baseline"))
        await asyncio.gather(
            *(submit_takes(*member, "surge") for member in population[baseline_count:])
        )
        end_times["baseline"] = time.monotonic() + args.recovery


async def run_scenario(
    population: Population, args: argparse.Namespace, server: psutil.Process
) -> tuple[list[TakeOutcome], list[int]]:
    """Return the outcomes of all takes, and the server's RSS in MB sampled once per second."""
    outcomes: list[TakeOutcome] = []
    memory = []
    scenario = (
        run_synchronized_takes if args.scenario in ("class", "autostop") else run_staggered_takes
    )
    task = asyncio.create_task(scenario(population, args, outcomes))
    deadline = time.monotonic() + args.seconds + args.recovery + _DRAIN_TIMEOUT_SECONDS
    while not task.done() and time.monotonic() < deadline:
        memory.append(server.memory_info().rss // 1_000_000)
        await asyncio.wait([task], timeout=1)
    if task.done():
        task.result()
    return outcomes, memory


def format_latencies(outcomes: Sequence[TakeOutcome]) -> str:
    milliseconds = [1000 * (o.answered_at - o.stopped_at) for o in outcomes if o.result]
    return format_percentiles(milliseconds) if milliseconds else "no takes"


def print_latencies(outcomes: Sequence[TakeOutcome], args: argparse.Namespace) -> None:
    rejected = [o for o in outcomes if o.error_codes]
    print(f"Stop to feedback: {format_latencies(outcomes)}")
    print(f"Results: {dict(Counter(o.result['status'] for o in outcomes if o.result))}")
    print(f"Error codes: {dict(Counter(code for o in rejected for code in o.error_codes))}")
    if args.scenario == "autostop":
        stop_delays_ms = [
            1000
            * (o.stopped_at - o.started_at - max(word["end"] or 0 for word in o.result["words"]))
            for o in outcomes
            if o.auto_stopped and o.result and o.result["words"]
        ]
        print(f"Last word to automatic stop: {format_percentiles(stop_delays_ms)}")
    if args.scenario == "overload":
        end = min(o.started_at for o in outcomes) + args.seconds
        drained = max((o.answered_at for o in rejected), default=end)
        completed_count = sum(end - args.seconds / 2 < o.answered_at <= end for o in outcomes)
        throughput = 2 * completed_count / args.seconds
        print(f"Answered in the second half of the overload: {throughput:.1f}/s")
        print(f"Offered: {args.learners / PERIOD_SECONDS:.0f}/s")
        print(f"Admitted at once: {format_latencies([o for o in outcomes if not o.error_codes])}")
        print(f"Rejected and retried: {format_latencies(rejected)}")
        print(f"The last retry was answered {drained - end:.0f} s after the overload")
        print(f"From then on: {format_latencies([o for o in outcomes if o.started_at > drained])}")


def print_losses(outcomes: Sequence[TakeOutcome]) -> None:
    from practice.takes.models import Take

    stored_results = {
        str(take.client_id): take.result
        for take in Take.objects.all()
        if take.recording.storage.exists(str(take.recording))
    }
    lost_count = sum(
        o.acknowledged and not (o.result and stored_results.get(o.id) == o.result) for o in outcomes
    )
    unanswered_count = sum(not o.result for o in outcomes)
    print(f"Acknowledged but not stored in full: {lost_count}. Unanswered: {unanswered_count}")


def get_cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the directory that contains speech/")
    parser.add_argument("scenario", choices=DEFAULTS)
    parser.add_argument("--learners", type=int)
    parser.add_argument("--seconds", type=float, help="length of the period in which takes start")
    parser.add_argument(
        "--recovery", type=float, default=60, help="seconds of baseline load at the end"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.set_defaults(**DEFAULTS[parser.parse_args().scenario])
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    random.seed(args.seed)
    with run_empty_site() as site:
        from benchmarks.load_data import create_learners

        population = create_learners(args, site.url, args.learners)
        # Warm up the server with one page request, which imports many modules. In real use a page
        # request also precedes every take.
        urlopen(site.url).close()
        processes = psutil.Process(site.process.pid), psutil.Process()
        cpu_before, start_time = [*map(get_cpu_seconds, processes)], time.monotonic()
        psutil.cpu_percent(percpu=True)
        outcomes, memory = uvloop.run(run_scenario(population, args, processes[0]))
        server, generator = np.subtract([*map(get_cpu_seconds, processes)], cpu_before)
        seconds = time.monotonic() - start_time
        other_cpu_load = sum(psutil.cpu_percent(percpu=True)) / 100 - (server + generator) / seconds
        print(f"{args.scenario}: {args.learners} learners, {len(outcomes)} takes, {seconds:.0f} s")
        print_latencies(outcomes, args)
        print_losses(outcomes)
    peaks = [
        int(part.max()) for part in np.array_split(memory, _MEMORY_INTERVAL_COUNT) if len(part)
    ]
    print(f"Server's memory in MB, the peak of each tenth of the run: {peaks}")
    print(
        f"Server: {server / seconds:.0%} of a core, {1000 * server / len(outcomes):.0f} ms a take"
    )
    print(
        f"Load generator: {generator / seconds:.1%} of a core. Other programs: {other_cpu_load:.0%}"
    )
    print(site.errors, end="")


if __name__ == "__main__":
    main()
