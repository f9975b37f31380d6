-- Gives the queued jobs whose message is lost: the queue is empty, and still nobody has claimed them.
local token, after_ms = unpack(args)
if not leads(token) then return nil end
if redis.call("LLEN", key("queue", "attempts")) > 0 then return {} end
local jobs = redis.call("ZRANGEBYSCORE", key("queued"), 0, now_ms() - after_ms)
for _, job in ipairs(jobs) do redis.call("ZADD", key("queued"), now_ms(), job) end
return jobs
