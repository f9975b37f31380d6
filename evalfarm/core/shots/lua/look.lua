-- Keeps a ticket alive, and gives its holder, its beats and the reports after the first `read`.
local id, read, life_ms = unpack(args)
local ticket = key("shot", id)
if redis.call("PEXPIRE", ticket, life_ms) == 0 then return false end

local holder, beats = unpack(redis.call("HMGET", ticket, "holder", "beats"))
local found = { holder or "", beats or 0 }
for number = read + 1, math.huge do
  local report = redis.call("HGET", ticket, number)
  if not report then return found end
  table.insert(found, report)
end
