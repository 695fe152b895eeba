-- The tree of VGUI panels.
local core = MCP.internal

local MAX_TEXT = 200

-- An id is never given twice, so that a late click cannot land on another panel.
local ids, panels = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "v" })

local function idOf(panel)
    if not ids[panel] then
        local id = (MCP.kept.lastPanel or 0) + 1
        ids[panel], panels[id], MCP.kept.lastPanel = id, panel, id
    end
    return ids[panel]
end

function core.PanelById(id) return IsValid(panels[id]) and panels[id] or nil end

local function describe(panel)
    local x, y = panel:LocalToScreen(0, 0)
    local width, height = panel:GetSize()
    local row = { class = panel.ClassName or panel:GetClassName(), name = panel:GetName(), visible = panel:IsVisible() }
    row.x, row.y, row.width, row.height = x, y, width, height
    row.id, row.disabled = idOf(panel), not panel:IsEnabled() or nil
    -- Addons override GetText freely, and a frame keeps its title elsewhere.
    local get = MCP.util.Getter(panel)
    local text = get("GetTitle") or get("GetText")
    if isstring(text) and text ~= "" then row.text = string.sub(text, 1, MAX_TEXT) end
    row.checked = get("GetChecked")
    return row
end
core.DescribePanel = describe

local function childrenOf(panel, search)
    local children = {}
    for _, child in ipairs(panel:GetChildren()) do
        local shown = IsValid(child) and child ~= MCP.kept.pulsePanel and (search.hidden or child:IsVisible())
        if shown then children[#children + 1] = child end
    end
    return children
end

local function addBranch(rows, panel, depth, search)
    if search.count == search.limit then
        search.truncated = true
        return
    end
    local row, children = describe(panel), childrenOf(panel, search)
    rows[#rows + 1], search.count = row, search.count + 1
    if #children == 0 then return end
    row.child_count = #children
    if depth == 0 then return end
    row.children = {}
    for _, child in ipairs(children) do
        addBranch(row.children, child, depth - 1, search)
    end
end

local function isWanted(panel, name)
    if name == nil then return true end
    local row = describe(panel)
    return core.Contains(table.concat({ tostring(row.class), row.name or "", row.text or "" }, "\n"), name)
end

local function addMatches(rows, parent, search)
    for _, panel in ipairs(childrenOf(parent, search)) do
        if isWanted(panel, search.name) then
            addBranch(rows, panel, search.depth, search)
        else
            addMatches(rows, panel, search)
        end
    end
end

--- The visible panels whose text, class or name is `name`, or failing that contains it.
function core.VisiblePanelsNamed(name)
    local exact, partial, seen, wanted = {}, {}, {}, string.lower(name)
    local function visit(parent)
        for _, panel in ipairs(IsValid(parent) and not seen[parent] and childrenOf(parent, {}) or {}) do
            if isWanted(panel, name) then
                local row, isExact = describe(panel), false
                for _, label in ipairs({ row.text or "", tostring(row.class), row.name or "" }) do
                    isExact = isExact or string.lower(label) == wanted
                end
                table.insert(isExact and exact or partial, panel)
            end
            visit(panel)
            seen[panel] = true
        end
    end
    visit(vgui.GetWorldPanel())
    visit(GetHUDPanel())
    return exact[1] and exact or partial
end

core.Implement("gmod_panels", function(args)
    local search = {
        name = args.name,
        hidden = args.include_hidden,
        depth = args.depth or 4,
        limit = args.limit or 200,
        count = 0,
    }
    local rows = {}
    for _, root in ipairs({ vgui.GetWorldPanel(), GetHUDPanel() }) do
        if IsValid(root) then addMatches(rows, root, search) end
    end
    return { panels = rows, count = search.count, truncated = search.truncated == true }
end)
