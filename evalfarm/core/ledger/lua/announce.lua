local queue, member, for_ms, slots, busy = unpack(args)
local before = redis.call("HGET", key("members", queue), member)
redis.call("HSET", key("members", queue), member, string.format("%d %d %d", slots, busy, now_ms() + for_ms))
if not before or string.match(before, "%d+") ~= slots then ring("schedulers", "dispatch") end
