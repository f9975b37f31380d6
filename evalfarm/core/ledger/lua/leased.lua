-- Gives {job, value} for each leased job whose hash has the field.
local token, field = unpack(args, 1, 2)
if not leads(token) then return nil end
local values = {}
for _, job in ipairs(redis.call("ZRANGE", key("leases"), 0, -1)) do
  local value = redis.call("HGET", key("job", job), field)
  if value then table.insert(values, {job, value}) end
end
return values
