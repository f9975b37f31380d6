local run = args[1]
if redis.call("SISMEMBER", key("runs"), run) == 0 then return 0 end
redis.call("SET", key("run", run, "cancelled"), 1)
ring("schedulers", "dispatch")
ring("workers", "renew")
return 1
