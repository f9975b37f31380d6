-- Marks jobs, given as key, job, key, job..., as queued.
if not leads(args[1]) then return nil end
local now = string.format("%d", now_ms())
for i = 2, #args, 2 do
  if redis.call("HSETNX", key("job", args[i]), "job", args[i + 1]) == 1 then
    redis.call("HSET", key("job", args[i]), "released", now)
    redis.call("ZADD", key("queued"), now, args[i])
  end
end
return 1
