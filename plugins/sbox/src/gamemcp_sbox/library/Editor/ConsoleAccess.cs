using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.Json.Nodes;
using Editor;
using Sandbox;
// The one in Sandbox throws on protected commands.
using EditorConsole = Editor.ConsoleSystem;

namespace GameMcp;

internal static class ConsoleAccess
{
	const int MaxLines = 500;
	const BindingFlags Statics = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

	/// <summary>The console knows which names exist now. Only their attributes know the flags and declaring type.</summary>
	public static JsonObject List( string filter )
	{
		var skipped = new JsonArray();
		var declared = FindDeclarations( skipped );
		var descriptions = EditorUtility.AutoComplete( "", int.MaxValue )
			.ToDictionary( entry => entry.Command, entry => entry.Description, StringComparer.OrdinalIgnoreCase );

		// Hidden convars are not offered for completion.
		var hidden = declared.Keys.Where( name => !descriptions.ContainsKey( name ) && ValueOf( name ) is not null );
		var names = descriptions.Keys.Concat( hidden )
			.Where( name => name.Contains( filter, StringComparison.OrdinalIgnoreCase ) )
			.Order( StringComparer.OrdinalIgnoreCase );

		var entries = new JsonArray();
		foreach ( var name in names )
		{
			var member = declared.GetValueOrDefault( name );
			var attribute = member?.GetCustomAttribute<ConVarAttribute>();
			var value = ValueOf( name );

			entries.Add( (JsonNode)new JsonObject
			{
				["name"] = name,
				["help"] = attribute?.Help ?? descriptions.GetValueOrDefault( name ) ?? "",
				["flags"] = attribute?.Flags.ToString(),
				["saved"] = attribute?.Saved,
				["currentValue"] = value,
				["declaringType"] = member?.DeclaringType.Name,
				["isCommand"] = member is null ? value is null : member is MethodInfo
			} );
		}

		return new JsonObject { ["entries"] = entries, ["skippedAssemblies"] = skipped };
	}

	static Dictionary<string, MemberInfo> FindDeclarations( JsonArray skipped )
	{
		var declared = new Dictionary<string, MemberInfo>( StringComparer.OrdinalIgnoreCase );
		var engine = typeof( ConVarAttribute ).Assembly;
		var engineName = engine.GetName().Name;

		// What a hot reload replaced stays loaded, so the newest assembly comes last and wins.
		foreach ( var assembly in AppDomain.CurrentDomain.GetAssemblies() )
		{
			try
			{
				if ( assembly != engine && assembly.GetReferencedAssemblies().All( other => other.Name != engineName ) )
					continue;

				foreach ( var member in assembly.GetTypes().SelectMany( type => type.GetMembers( Statics ) ) )
				{
					if ( member.GetCustomAttribute<ConVarAttribute>() is { } attribute )
						declared[string.IsNullOrWhiteSpace( attribute.Name ) ? member.Name : attribute.Name] = member;
				}
			}
			catch ( Exception error )
			{
				skipped.Add( (JsonNode)$"{assembly.GetName().Name}: {error.Message}" );
			}
		}

		return declared;
	}

	/// <summary>Null for a command, an unknown name, or a convar whose getter throws.</summary>
	static string ValueOf( string name )
	{
		try
		{
			return EditorConsole.GetValue( name );
		}
		catch ( Exception )
		{
			return null;
		}
	}

	/// <summary>The console reports failures by logging them, so the log is listened to while the command runs.</summary>
	public static JsonObject Run( string command )
	{
		var lines = new JsonArray();

		void Keep( LogLevel level, string text )
		{
			if ( lines.Count < MaxLines || level == LogLevel.Error && lines.Count < MaxLines * 2 )
				lines.Add( (JsonNode)new JsonObject { ["level"] = level.ToString(), ["text"] = text } );
		}

		Action<LogEvent> listener = entry =>
			Keep( entry.Level, entry.Exception is null ? entry.Message ?? "" : $"{entry.Message}: {entry.Exception.Message}" );

		Activity.Note( $"> {command}" );
		EditorUtility.AddLogger( listener );
		try
		{
			EditorConsole.Run( command );
		}
		catch ( Exception error )
		{
			Keep( LogLevel.Error, error.GetBaseException().Message );
		}
		finally
		{
			// Nothing may stay subscribed: it would outlive a hot reload.
			EditorUtility.RemoveLogger( listener );
		}

		var isSingle = command.IndexOfAny( [';', '\n'] ) < 0;
		return new JsonObject { ["lines"] = lines, ["value"] = isSingle ? ValueOf( command.Trim().Split( ' ' )[0] ) : null };
	}
}
