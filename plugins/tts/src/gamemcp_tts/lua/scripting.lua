-- What running code on an object and pushing scripts need to know about the table.
function operations.has_script(args)
  return has_script(object_of(args.guid))
end

function operations.census()
  return map(getObjects(), brief)
end

function operations.script_lengths()
  local lengths = map(getObjects(), function(object)
    return has_script(object) and { object.guid, #object.getLuaScript() }
  end)
  lengths[#lengths + 1] = { "-1", #(Global.getLuaScript() or "") }
  return lengths
end

function operations.export(args)
  return map(args.guids, function(guid) return object_of(guid).getJSON() end)
end
