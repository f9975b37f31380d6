-- Renews a worker's leases, given as job, try, job, try... Says of each: held, cancelled or lost.
local deadline, states = now_ms() + args[1], {}
for i = 2, #args, 2 do
  local job, try = args[i], args[i + 1]
  if holds(job, try) then
    redis.call("ZADD", key("leases"), deadline, job)
    table.insert(states, is_cancelled(run_of(job)) and "cancelled" or "held")
  else
    table.insert(states, "lost")
  end
end
return states
