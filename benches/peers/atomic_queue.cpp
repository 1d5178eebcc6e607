// One number game on max0x7ba's atomic_queue, by croupier's rules and with its ledger.
//
// Usage: atomic_queue CALLS LAYOUT WAIT PIN N T SEED TIMEOUT_MS
// Prints "NANOSECONDS MOVES_OF_EACH_PLAYER...", or nothing if the game timed out.

#include <atomic_queue/atomic_queue.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using std::memory_order_acquire, std::memory_order_relaxed, std::memory_order_release;

// Optimist calls claim a slot first and then spin on it, so an optimist pop cannot use our waits.
enum class Calls { Try, OptimistPush, Optimist };
enum class Wait { Spin, Yield, Backoff };

struct Game {
    Wait wait;
    std::string pin;
    unsigned players;
    uint64_t numbers, seed;
};

struct Move {
    uint8_t score, back, missed;
};

// Ordered as croupier's tallies are: a discard's release publishes the counts before it.
struct Tally {
    alignas(128) std::atomic<uint64_t> moves{0}, score{0}, misses{0};
    alignas(128) std::atomic<uint64_t> discards{0};
};

void add(std::atomic<uint64_t>& count, uint64_t more, std::memory_order order = memory_order_relaxed) {
    count.store(count.load(memory_order_relaxed) + more, order);
}

std::array<Move, 41> moves_of(unsigned seat, unsigned players) {
    std::array<Move, 41> moves{};
    for (unsigned x = 1; x <= 40; ++x) {
        bool matched = x % players == seat || x % players == (seat + 1) % players;
        uint8_t score = x <= players ? x : matched ? 2 * x / 5 : 0;
        moves[x] = {score, uint8_t(score ? x - score : x - 2), score == 0};
    }
    return moves;
}

// The same policies as croupier's waits of these names.
template <class Ready>
void await(Wait wait, Ready ready) {
    for (unsigned failures = 0; !ready(); failures = std::min(failures + 1, 7u)) {
        if (wait == Wait::Yield || (wait == Wait::Backoff && failures > 6)) {
            std::this_thread::yield();
        } else {
            for (unsigned spins = wait == Wait::Spin ? 1 : 1u << failures; spins; --spins) atomic_queue::spin_loop_pause();
        }
    }
}

void pin_this_thread(const std::string& pin, unsigned thread) {
    cpu_set_t mask;
    if (pin == "none" || sched_getaffinity(0, sizeof mask, &mask) != 0 || CPU_COUNT(&mask) < 2) return;
    unsigned count = CPU_COUNT(&mask), index = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (!CPU_ISSET(cpu, &mask)) continue;
        bool kept = pin == "spread" ? index == thread % count : (index == 0) == (thread == 0);
        if (!kept) CPU_CLR(cpu, &mask);
        ++index;
    }
    if (sched_setaffinity(0, sizeof mask, &mask) != 0) std::abort();
}

// Never returns: the players are left waiting, since an optimist pop cannot be called off.
template <class Queue, Calls calls>
void play(const Game& game) {
    static Queue queue;
    std::vector<Tally> tallies(game.players);
    std::atomic<unsigned> awake{0};
    auto start = [&](unsigned thread) {
        pin_this_thread(game.pin, thread);
        ++awake;
        await(Wait::Yield, [&] { return awake > game.players; });
    };
    auto push = [&](unsigned number) {
        if (calls == Calls::Try) await(game.wait, [&] { return queue.try_push(number); });
        else queue.push(number);
    };
    for (unsigned seat = 0; seat < game.players; ++seat) {
        std::thread([&, seat] {
            const auto moves = moves_of(seat, game.players);
            Tally& tally = tallies[seat];
            start(seat + 1);
            for (unsigned number;;) {
                if (calls == Calls::Optimist) number = queue.pop();
                else await(game.wait, [&] { return queue.try_pop(number); });
                Move made = moves[number];
                add(tally.moves, 1), add(tally.score, made.score), add(tally.misses, made.missed);
                if (made.back) push(made.back);
                else add(tally.discards, 1, memory_order_release);
            }
        }).detach();
    }
    auto sum = [&](std::atomic<uint64_t> Tally::*count) {
        uint64_t total = 0;
        for (Tally& tally : tallies) total += (tally.*count).load(memory_order_acquire);
        return total;
    };
    start(0);
    auto began = Clock::now();
    uint64_t dealt = 0, state = game.seed;
    for (uint64_t left = game.numbers; left; --left) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        unsigned number = 1 + ((state >> 32) * 40 >> 32);
        await(game.wait, [&] { return queue.was_size() <= game.players; });
        push(number);
        dealt += number;
    }
    await(game.wait, [&] { return sum(&Tally::discards) >= game.numbers; });
    std::chrono::nanoseconds took = Clock::now() - began;
    if (sum(&Tally::discards) != game.numbers || dealt != sum(&Tally::score) + 2 * sum(&Tally::misses)) {
        std::fputs("the ledger is out\n", stderr);
        std::_Exit(1);
    }
    std::string line = std::to_string(took.count());
    for (Tally& tally : tallies) line += " " + std::to_string(tally.moves);
    std::puts(line.c_str());
    std::fflush(stdout);
    std::_Exit(0);
}

template <class Queue>
auto with_calls(const std::string& calls) {
    return calls == "try" ? play<Queue, Calls::Try> : calls == "optimist" ? play<Queue, Calls::Optimist> : play<Queue, Calls::OptimistPush>;
}

}  // namespace

int main(int count, char** values) {
    std::vector<std::string> args(values, values + count);
    if (count != 9 || std::stoul(args[5]) > 31) {
        std::fputs("usage: atomic_queue try|optimist-push|optimist packed|shuffled spin|yield|backoff PIN N<=31 T SEED MS\n", stderr);
        return 2;
    }
    Wait wait = args[3] == "spin" ? Wait::Spin : args[3] == "yield" ? Wait::Yield : Wait::Backoff;
    Game game{wait, args[4], unsigned(std::stoul(args[5])), std::stoull(args[6]), std::stoull(args[7])};
    // Its default puts neighbouring slots on different cache lines, which needs 256 of them.
    using Shuffled = atomic_queue::AtomicQueue<unsigned, 256, 0, true>;
    using Packed = atomic_queue::AtomicQueue<unsigned, 64, 0, false>;
    std::thread(args[2] == "packed" ? with_calls<Packed>(args[1]) : with_calls<Shuffled>(args[1]), game).detach();
    std::this_thread::sleep_for(std::chrono::milliseconds(std::stoul(args[8])));
    std::_Exit(0);
}
