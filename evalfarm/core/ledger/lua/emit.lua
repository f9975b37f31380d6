-- Adds a try's events and what it has spent so far. Batches are numbered, so a repeat changes nothing.
local job, try, batch, spent = unpack(args, 1, 4)
if not holds(job, try) then return end
if tonumber(redis.call("HGET", key("job", job), "batch") or 0) >= tonumber(batch) then return end
redis.call("HSET", key("job", job), "batch", batch)
if spent ~= "" then
  redis.call("HSET", key("job", job), "spent", spent)
  ring("schedulers", "dispatch")
end
for i = 5, #args do append_event(run_of(job), args[i]) end
ring("schedulers", run_of(job))
