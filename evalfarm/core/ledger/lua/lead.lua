-- Takes the lead if it is free, keeps it, or gives it up. Gives 1 while the caller leads.
local token, wish, for_ms = unpack(args)
if wish == "take" then redis.call("SET", key("leader"), token, "NX") end
if not leads(token) then return 0 end
if wish == "leave" then
  redis.call("DEL", key("leader"))
  ring("schedulers", "lead")
  return 0
end
redis.call("PEXPIRE", key("leader"), for_ms)
return 1
