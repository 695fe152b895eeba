using System;
using System.Collections.Generic;
using System.Linq;

namespace GameMcp;

/// <summary>
/// What the dock shows. It is all plain data, with no threads, listeners or delegates, so a hot reload carries it over.
/// </summary>
internal static class Activity
{
	const string EnabledKey = "gamemcp.enabled";
	const int MaxLines = 200;
	const int MaxLineLength = 200;

	// The editor's server keeps no connections, so a client counts as connected for a while after each call.
	const int ConnectedMinutes = 5;

	static readonly Dictionary<string, DateTime> lastCalls = new();
	static readonly Queue<string> lines = new();

	/// <summary>The user's switch, kept for each project.</summary>
	public static bool Enabled
	{
		get => ProjectCookie.Get( EnabledKey, true );
		set
		{
			if ( value == Enabled )
				return;

			ProjectCookie.Set( EnabledKey, value );
			Note( value ? "Switched on" : "Switched off" );
		}
	}

	/// <summary>Grows with each line of the log.</summary>
	public static int Revision { get; private set; }

	public static IEnumerable<string> NewestFirst => lines.Reverse();

	public static string[] Clients => lastCalls.Keys.Where( IsConnected ).Order().ToArray();

	static bool IsConnected( string client ) => (DateTime.UtcNow - lastCalls[client]).TotalMinutes < ConnectedMinutes;

	public static void Record( string client, string activity, bool refused )
	{
		foreach ( var gone in lastCalls.Keys.Where( other => !IsConnected( other ) ).ToArray() )
			lastCalls.Remove( gone );

		if ( !string.IsNullOrEmpty( client ) )
			lastCalls[OneLine( client )] = DateTime.UtcNow;

		if ( !string.IsNullOrEmpty( activity ) )
			Note( refused ? $"{activity} (refused)" : activity );
	}

	public static void Note( string text )
	{
		lines.Enqueue( $"{DateTime.Now:HH:mm:ss}  {OneLine( text )}" );
		if ( lines.Count > MaxLines )
			lines.Dequeue();

		Revision++;
	}

	static string OneLine( string text ) => text[..Math.Min( text.Length, MaxLineLength )].ReplaceLineEndings( " " );
}
