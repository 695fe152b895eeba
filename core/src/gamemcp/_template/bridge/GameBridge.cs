// The game's end of game-mcp's JSON-lines bridge, for .NET 6 and later. Copy it into your game.
//
//     var bridge = new GameMcp.GameBridge();
//     bridge.Methods["state"] = parameters => new { score };
//     bridge.Poll(); // Each frame. Methods run here, on the game's own thread.
//
// It listens only when game-mcp launched the game, or when it is given a port and a token.

#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace GameMcp;

/// <summary>Throw it in a method to refuse the call. The assistant reads the message.</summary>
public sealed class Refusal : Exception
{
    public Refusal(string code, string message) : base(message) => Code = code;

    public string Code { get; }
}

public sealed class GameBridge : IDisposable
{
    const int MaxClients = 16;
    const int MaxHelloBytes = 4096;
    const int MaxBufferedBytes = 64 * 1024 * 1024;

    sealed class Client
    {
        public Socket Connection = null!;
        public bool Trusted, Closing;
        public readonly MemoryStream Received = new();
        public readonly Queue<byte[]> Unsent = new();
        public int SentOfFirst;
        public long Backlog;
    }

    // Vectors and the like keep their data in fields.
    static readonly JsonSerializerOptions Json = new() { IncludeFields = true };
    readonly List<Client> clients = new();
    readonly byte[] buffer = new byte[1 << 20];
    readonly byte[] token;
    readonly TcpListener? listener;

    /// <summary>A function for each method. It gets the params, and returns anything that can become JSON.</summary>
    public Dictionary<string, Func<JsonObject, object?>> Methods { get; } = new();

    public bool Listening => listener != null;

    public GameBridge(int port = 0, string? token = null)
    {
        this.token = Encoding.UTF8.GetBytes(token ?? Environment.GetEnvironmentVariable("GAME_BRIDGE_TOKEN") ?? "");
        var hasPort = port != 0 || int.TryParse(Environment.GetEnvironmentVariable("GAME_BRIDGE_PORT"), out port);
        if (!hasPort || this.token.Length == 0) return;
        listener = new TcpListener(IPAddress.Loopback, port);
        listener.Start();
        listener.Server.Blocking = false;
    }

    /// <summary>Send an event, which the assistant sees with its next result. `data` may have more fields.</summary>
    public void Emit(string kind, string text, object? data = null)
    {
        var message = JsonSerializer.SerializeToNode(data ?? new { }, Json)!.AsObject();
        (message["event"], message["text"]) = (kind, text);
        foreach (var client in clients.Where(client => client.Trusted)) Queue(client, message);
    }

    /// <summary>Answer what has come. It never waits.</summary>
    public void Poll()
    {
        if (listener == null) return;
        Accept(listener);
        foreach (var client in clients.ToArray())
        {
            try
            {
                if (client.Connection.Poll(0, SelectMode.SelectRead)) Read(client);
                Write(client);
            }
            catch (Exception error) when (error is SocketException or JsonException or InvalidOperationException or ArgumentException)
            {
                client.Closing = true;
            }
            if (client.Closing || client.Backlog > MaxBufferedBytes) Drop(client);
        }
    }

    public void Dispose()
    {
        foreach (var client in clients.ToArray()) Drop(client);
        listener?.Stop();
    }

    void Accept(TcpListener from)
    {
        try
        {
            if (!from.Pending()) return;
            var connection = from.AcceptSocket();
            (connection.Blocking, connection.NoDelay) = (false, true);
            clients.Add(new Client { Connection = connection });
        }
        catch (SocketException)
        {
            return; // It hung up first.
        }
        if (clients.Count > MaxClients) Drop(clients.First(client => !client.Trusted));
    }

    void Drop(Client client)
    {
        clients.Remove(client);
        client.Connection.Close();
    }

    void Read(Client client)
    {
        var data = buffer.AsSpan(0, client.Connection.Receive(buffer));
        client.Closing = data.IsEmpty;
        while (!client.Closing && data.IndexOf((byte)'\n') is var newline and >= 0)
        {
            client.Received.Write(data[..newline]);
            data = data[(newline + 1)..];
            if (HasSentTooMuch(client)) break;
            var line = Encoding.UTF8.GetString(client.Received.GetBuffer(), 0, (int)client.Received.Length);
            client.Received.SetLength(0);
            if (!string.IsNullOrWhiteSpace(line)) Handle(client, JsonNode.Parse(line)?.AsObject() ?? new());
        }
        client.Received.Write(data);
        client.Closing |= HasSentTooMuch(client);
    }

    static bool HasSentTooMuch(Client client) => client.Received.Length > (client.Trusted ? MaxBufferedBytes : MaxHelloBytes);

    static void Write(Client client)
    {
        while (client.Unsent.TryPeek(out var line))
        {
            var sent = client.Connection.Send(line.AsSpan(client.SentOfFirst), SocketFlags.None, out var error);
            if (error == SocketError.WouldBlock) return;
            if (error != SocketError.Success) throw new SocketException((int)error);
            client.Backlog -= sent;
            client.SentOfFirst = (client.SentOfFirst + sent) % line.Length;
            if (client.SentOfFirst != 0) return;
            client.Unsent.Dequeue();
        }
    }

    void Handle(Client client, JsonObject request)
    {
        var (id, method) = (request["id"], request["method"]?.ToString());
        // A line with no method is a cancellation, which comes too late here.
        if (client.Trusted && method == null) return;
        try
        {
            Queue(client, new { id, result = Run(client, method ?? "", request["params"] as JsonObject ?? new()) });
        }
        catch (Exception error)
        {
            if (error is not Refusal) Console.Error.WriteLine(error);
            Queue(client, new { id, error = new { code = (error as Refusal)?.Code ?? "game_error", message = error.Message } });
        }
    }

    object? Run(Client client, string method, JsonObject parameters)
    {
        if (method == "hello")
        {
            var given = Encoding.UTF8.GetBytes(parameters["token"]?.ToString() ?? "");
            client.Trusted = CryptographicOperations.FixedTimeEquals(given, token);
        }
        if (!client.Trusted)
        {
            client.Closing = true;
            throw new Refusal("bad_token", "The token is wrong.");
        }
        if (method == "hello") return new { protocol = 1 };
        if (!Methods.TryGetValue(method, out var run)) throw new Refusal("unknown_method", $"The game has no method '{method}'.");
        return run(parameters);
    }

    static void Queue(Client client, object message)
    {
        var line = JsonSerializer.SerializeToUtf8Bytes(message, Json);
        Array.Resize(ref line, line.Length + 1);
        line[^1] = (byte)'\n';
        client.Unsent.Enqueue(line);
        client.Backlog += line.Length;
    }
}
