// How the communities of an ensemble overlap: the twin of `_sum_share` in overlaps.py.
//
// A thread block takes one community at a time. Each of its warps takes one of that community's
// blocks of bins, and each lane one of the earlier communities that hold it.

#include "thread_block.cuh"

INLINE void add_to(i64* total, i64 value) { atomicAdd((u64*)total, u64(value)); }

INLINE void add_warp_to(i64* total, i64 value) {
    const i64 sum = warp_running_sum(value);
    if (threadIdx.x % 32 == 31) add_to(total, sum);
}

// `counters` holds a zero for each community, for each thread block, and is left so.
extern "C" __global__ void sum_overlaps(
    const int* repeats, const int* size, const int* block_size, const int* block_start,
    const unsigned* blocks, const int* holder_start, const unsigned* holders,
    const i64* reciprocal, int communities, int* counters, i64* similarity, i64* jaccard) {
    int* const shared = counters + i64(blockIdx.x) * communities;
    for (int ours = blockIdx.x; ours < communities; ours += gridDim.x) {
        const auto each_block = [&](auto visit) {
            const int first = block_start[ours] + threadIdx.x / 32, stop = block_start[ours + 1];
            for (int at = first; at < stop; at += blockDim.x / 32) visit(blocks[at]);
            __syncthreads();
        };
        const auto each_earlier = [&](int block, auto visit) {
            const int first = holder_start[block] + threadIdx.x % 32, end = holder_start[block + 1];
            for (int at = first; at < end && holders[at] < ours; at += 32) visit(holders[at]);
        };
        each_block([&](int block) {
            each_earlier(block, [&](int theirs) { atomicAdd(&shared[theirs], block_size[block]); });
        });
        const int x = size[ours], times = repeats[ours];
        each_block([&](int block) {
            i64 total = 0;
            each_earlier(block, [&](int theirs) {
                const int n = shared[theirs];
                total += repeats[theirs] * (n * reciprocal[x + size[theirs] - n] >> 16);
            });
            add_warp_to(&jaccard[block], times * total);
        });
        i64 total = 0;
        each_block([&](int block) {
            each_earlier(block, [&](int theirs) {
                const int n = atomicExch(&shared[theirs], 0);  // So a pair counts only once.
                if (n == 0) return;
                const i64 pair = n * (n * reciprocal[max(x, size[theirs])] >> 16);
                total += repeats[theirs] * pair;
                add_to(&similarity[theirs], times * pair);
            });
        });
        add_warp_to(&similarity[ours], total);
    }
}
