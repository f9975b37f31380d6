-- Puts a run before the leader. What lingers of an earlier round goes.
local run = args[1]
if redis.call("SADD", key("runs"), run) == 1 then
  redis.call("UNLINK", key("run", run, "epoch"), key("run", run, "events"))
end
ring("schedulers", "dispatch")
