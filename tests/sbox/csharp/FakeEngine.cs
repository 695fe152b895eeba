// Just enough of the engine to run the library.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.Json;
using System.Text.Json.Nodes;
using Sandbox;

public record struct Vector3( float x, float y, float z );
public record struct Rotation( float x, float y, float z, float w );

namespace Sandbox.Internal
{
	public static class GlobalGameNamespace;

	public static class GlobalToolsNamespace
	{
		public static CookieContainer ProjectCookie { get; } = new();
	}
}

namespace Sandbox
{
	public enum NetworkMode { Never, Object, Snapshot }
	public enum LogLevel { Trace, Info, Warn, Error }
	[Flags] public enum ConVarFlags { None = 0, Saved = 1, Cheat = 4, Hidden = 16 }

	public record struct LogEvent( LogLevel Level, string Message, Exception Exception = null );
	public record Resource( string ResourcePath );

	public class CookieContainer
	{
		readonly Dictionary<string, object> values = new();
		public T Get<T>( string key, T fallback ) => (T)values.GetValueOrDefault( key, fallback );
		public void Set<T>( string key, T value ) => values[key] = value;
	}

	public static class Json
	{
		public static JsonNode ToNode( object value ) => value is Vector3 v
			? FormattableString.Invariant( $"{v.x},{v.y},{v.z}" )
			: JsonSerializer.SerializeToNode( value );
	}

	public class GameTags : List<string>
	{
		public IEnumerable<string> TryGetAll() => this;
	}

	public class ComponentList : List<Component>
	{
		public IEnumerable<Component> GetAll() => this;
	}

	public abstract class Component
	{
		public Guid Id { get; set; }
		public bool Enabled { get; set; }
		public GameObject GameObject { get; set; }
	}

	public class GameObject
	{
		public Guid Id;
		public string Name, PrefabInstanceSource;
		public bool Enabled, IsNetworkRoot, IsPrefabInstanceRoot;
		public NetworkMode NetworkMode;
		public Vector3 WorldPosition, WorldScale, LocalPosition, LocalScale;
		public Rotation WorldRotation, LocalRotation;
		public readonly GameTags Tags = new();
		public readonly ComponentList Components = new();
		public readonly List<GameObject> Children = new();
	}

	public class GameObjectDirectory : Dictionary<Guid, Component>
	{
		public Component FindComponentByGuid( Guid id ) => this.GetValueOrDefault( id );
	}

	public class Scene : GameObject
	{
		public Resource Source;
		public readonly GameObjectDirectory Directory = new();
	}

	public class PrefabScene : Scene;

	public class ConVarAttribute( string name = null, ConVarFlags flags = 0 ) : Attribute
	{
		public string Name => name;
		public ConVarFlags Flags => flags;
		public bool Saved => flags.HasFlag( ConVarFlags.Saved );
		public string Help { get; set; }
	}

	public class ConCmdAttribute( string name ) : ConVarAttribute( name )
	{
		public record struct AutoCompleteResult( string Command, string Description );
	}
}

namespace Editor
{
	public class SceneEditorSession
	{
		public static readonly List<SceneEditorSession> All = new();
		public static SceneEditorSession Active;
		public Scene Scene;
		public GameEditorSession GameSession;
	}

	public class GameEditorSession : SceneEditorSession;

	public static class EditorUtility
	{
		public static readonly List<Action<LogEvent>> Loggers = new();
		public static void AddLogger( Action<LogEvent> logger ) => Loggers.Add( logger );
		public static void RemoveLogger( Action<LogEvent> logger ) => Loggers.Remove( logger );
		public static void Log( LogEvent entry ) => Loggers.ForEach( logger => logger( entry ) );

		public static ConCmdAttribute.AutoCompleteResult[] AutoComplete( string text, int maxCount ) => ConsoleSystem.Members
			.Where( pair => !pair.Value.GetCustomAttribute<ConVarAttribute>().Flags.HasFlag( ConVarFlags.Hidden ) )
			.Select( pair => new ConCmdAttribute.AutoCompleteResult( pair.Key, "No description" ) )
			.Append( new( "native_command", "From the engine's C++" ) )
			.ToArray();
	}

	/// <summary>Like the real one, it logs most failures and does not throw them.</summary>
	public static class ConsoleSystem
	{
		public static readonly Dictionary<string, MemberInfo> Members = typeof( Cheats ).GetMembers()
			.Where( member => member.IsDefined( typeof( ConVarAttribute ) ) )
			.ToDictionary( member => member.GetCustomAttribute<ConVarAttribute>().Name ?? member.Name );

		public static string GetValue( string name ) => (Members.GetValueOrDefault( name ) as PropertyInfo)?.GetValue( null ).ToString();

		public static void Run( string command )
		{
			var words = command.Split( ' ' );
			var member = Members.GetValueOrDefault( words[0] );
			if ( member is null )
				EditorUtility.Log( new( LogLevel.Warn, $"Unknown Command '{words[0]}'" ) );
			else if ( member is PropertyInfo property && words.Length > 1 )
				property.SetValue( null, int.Parse( words[1] ) );

			try
			{
				(member as MethodInfo)?.Invoke( null, words[1..] );
			}
			catch ( TargetInvocationException error )
			{
				EditorUtility.Log( new( LogLevel.Error, $"Exception when calling command \"{words[0]}\"", error.InnerException ) );
			}
		}
	}

	public class DockAttribute( string target, string name, string icon ) : Attribute
	{
		public string[] Parts => [target, name, icon];
	}

	public static class EditorEvent
	{
		public class FrameAttribute : Attribute;
	}

	public class Widget( Widget parent )
	{
		public Widget Parent => parent;
		public Layout Layout;
		public float MaximumHeight;
	}

	public class Layout
	{
		public readonly List<Widget> Widgets = new();
		public float Margin, Spacing;
		public static Layout Column() => new();

		public T Add<T>( T widget, int stretch = 0 ) where T : Widget
		{
			Widgets.Add( widget );
			return widget;
		}
	}

	public class Label( string text, Widget parent ) : Widget( parent )
	{
		public Label( Widget parent ) : this( "", parent ) { }
		public string Text = text;
		public bool WordWrap;
	}

	public class TextEdit( Widget parent ) : Widget( parent )
	{
		public string PlainText;
		public bool ReadOnly;
	}

	public class Checkbox( string title, Widget parent ) : Label( title, parent )
	{
		public bool Value;
		public Action Toggled;
	}
}
