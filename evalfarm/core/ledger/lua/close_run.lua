-- Ends a run's events, leaves them for slow clients, and forgets the rest.
local token, run, event, linger_ms = unpack(args)
if not leads(token) then return nil end
if event ~= "" then append_event(run, event) end
redis.call("SREM", key("runs"), run)
for _, jobs in ipairs(in_flight()) do
  for _, job in ipairs(jobs) do
    if run_of(job) == run then forget_job(job) end
  end
end
for _, name in ipairs({"reports", "journal", "pins", "cancelled"}) do redis.call("UNLINK", key("run", run, name)) end
for _, name in ipairs({"epoch", "events"}) do redis.call("PEXPIRE", key("run", run, name), linger_ms) end
ring("schedulers", run)
ring("schedulers", "ended")
return 1
