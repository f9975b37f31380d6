-- All that the leader needs for one round of dispatch. If asked, it first expires the overdue leases.
local token, expire = unpack(args)
if not leads(token) then return nil end

if expire == "1" then
  for _, job in ipairs(redis.call("ZRANGEBYSCORE", key("leases"), 0, now_ms())) do
    redis.call("ZREM", key("leases"), job)
    redis.call("HSET", key("reports"), job, "")
  end
end

local runs = {}
for _, run in ipairs(redis.call("SMEMBERS", key("runs"))) do
  table.insert(runs, {run, is_cancelled(run) and 1 or 0})
end

local reports, entries = {}, redis.call("HGETALL", key("reports"))
for i = 1, #entries, 2 do
  local fields = redis.call("HMGET", key("job", entries[i]), "try", "spent")
  table.insert(reports, {entries[i], fields[1], fields[2] or "", entries[i + 1]})
end

local in_flight = redis.call("ZCARD", key("queued")) + redis.call("ZCARD", key("leases")) + #reports
return {runs, reports, capacity("attempts"), in_flight}
