// Runs the stand-in game's scripts on MoonSharp. Each line in or out is a JSON array: a word, then values.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;
using MoonSharp.Interpreter;
using MoonSharp.Interpreter.Interop;

class Handle(long number) : IUserDataType
{
    public readonly long Number = number;

    public DynValue Index(Script script, DynValue name, bool direct) => Host.Ask(script, "read", Packed(), name.String);

    public bool SetIndex(Script script, DynValue name, DynValue value, bool direct) =>
        Host.Ask(script, "write", Packed(), name.String, Host.Pack(value)) != null;

    public DynValue MetaIndex(Script script, string name) => null;

    public JsonNode Packed() => new JsonObject { ["handle"] = Number };
}

static class Host
{
    // The modules that the game's documentation lists.
    const CoreModules Modules = CoreModules.Preset_SoftSandbox;
    static readonly List<Script> Scripts = [];
    static readonly List<Closure> Functions = [];
    static readonly Dictionary<long, DynValue> Handles = [];

    static void Main()
    {
        UserData.RegisterType<Handle>();
        Serve();
    }

    public static DynValue Ask(Script script, params JsonNode[] question)
    {
        Console.WriteLine(new JsonArray(question).ToJsonString());
        var answer = Serve();
        if ((string)answer[0] == "raised") throw new ScriptRuntimeException("{0}", (string)answer[1]);
        return Unpack(script, answer[1]);
    }

    // Carries out orders until an answer to our own question comes.
    static JsonArray Serve()
    {
        while (Console.ReadLine() is string line)
        {
            var order = JsonNode.Parse(line, null, new() { MaxDepth = 1000 }).AsArray();
            if ((string)order[0] is "done" or "raised") return order;
            JsonArray outcome;
            try { outcome = new JsonArray("done", Pack(Carry(order))); }
            catch (InterpreterException error)
            {
                outcome = new JsonArray(error is SyntaxErrorException ? "syntax" : "raised", error.DecoratedMessage ?? error.Message);
            }
            catch (Exception error) { outcome = new JsonArray("raised", error.ToString()); }
            Console.WriteLine(outcome.ToJsonString());
        }
        return null;
    }

    static DynValue Carry(JsonArray order)
    {
        switch ((string)order[0])
        {
            case "new":
                var script = new Script(Modules);
                foreach (var pair in Unpack(script, order[1]).Table.Pairs) script.Globals.Set(pair.Key, pair.Value);
                script.DoString("function Vector(x, y, z) return { x = x, y = y, z = z } end");
                Scripts.Add(script);
                return DynValue.NewNumber(Scripts.Count - 1);
            case "run":
                return Scripts[(int)(double)order[1]].DoString((string)order[2], null, (string)order[3]).ToScalar();
            case "variable":
                return Scripts[(int)(double)order[1]].Globals.Get((string)order[2]);
            case "compile":
                new Script(CoreModules.None).LoadString((string)order[1], null, "chunk");
                return DynValue.Nil;
            default:
                var function = Functions[(int)order[1]["function"]];
                return function.Call(order.Skip(2).Select(item => Unpack(function.OwnerScript, item)).ToArray()).ToScalar();
        }
    }

    public static JsonNode Pack(DynValue value)
    {
        switch (value.Type)
        {
            case DataType.Boolean: return value.Boolean;
            case DataType.Number: return value.Number;
            case DataType.String: return value.String;
            case DataType.UserData: return ((Handle)value.UserData.Object).Packed();
            case DataType.Function:
                Functions.Add(value.Function);
                return new JsonObject { ["function"] = Functions.Count - 1 };
            case DataType.Table:
                var pairs = value.Table.Pairs.Where(pair => pair.Value.IsNotNil())
                    .Select(pair => (JsonNode)new JsonArray(Pack(pair.Key), Pack(pair.Value)));
                return new JsonObject { ["table"] = new JsonArray(pairs.ToArray()) };
            default: return null;
        }
    }

    static DynValue Unpack(Script script, JsonNode node)
    {
        if (node is not JsonObject fields)
        {
            if (node == null) return DynValue.Nil;
            if (node.AsValue().TryGetValue(out bool truth)) return DynValue.NewBoolean(truth);
            return node.AsValue().TryGetValue(out string text) ? DynValue.NewString(text) : DynValue.NewNumber((double)node);
        }
        var (kind, content) = fields.First();
        if (kind == "function") return DynValue.NewClosure(Functions[(int)content]);
        if (kind == "handle")
        {
            Handles.TryAdd((long)content, UserData.Create(new Handle((long)content)));
            return Handles[(long)content];
        }
        if (kind == "native")
        {
            return DynValue.NewCallback((context, arguments) =>
                Ask(script, ["invoke", new JsonObject { ["handle"] = (long)content }, .. arguments.GetArray().Select(Pack)]));
        }
        var table = new Table(script);
        foreach (var pair in content.AsArray()) table.Set(Unpack(script, pair[0]), Unpack(script, pair[1]));
        return DynValue.NewTable(table);
    }
}
