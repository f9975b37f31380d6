-- A worker takes a queued job. Gives {job, milliseconds queued}, or nothing if it is not to be had.
local job, try, lease_ms = unpack(args)
if not holds(job, try) then
  if is_cancelled(run_of(job)) or redis.call("ZREM", key("queued"), job) == 0 then return nil end
  redis.call("HSET", key("job", job), "try", try)
  redis.call("ZADD", key("leases"), now_ms() + lease_ms, job)
end
local fields = redis.call("HMGET", key("job", job), "job", "released")
return {fields[1], now_ms() - fields[2]}
