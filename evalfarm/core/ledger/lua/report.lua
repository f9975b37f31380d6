-- A worker ends its try. Gives 0 if the lease is no longer its own.
local job, try, report = unpack(args)
if not holds(job, try) then return 0 end
redis.call("ZREM", key("leases"), job)
redis.call("HSET", key("reports"), job, report)
ring("schedulers", "dispatch")
return 1
