// A game's components and console entries.
using System;
using System.Collections.Generic;
using Editor;
using Sandbox;

public class DirectionalLight : Component;
public class BoxCollider : Component;
public class ModelRenderer : Component;
public class SkinnedModelRenderer : ModelRenderer;
public class Weapon : Component;

public class Health : Component
{
	public int Max => 250;
	public float Regeneration => float.NaN;
	public Vector3 Knockback => new( 1.5f, 0, -2 );
	public NetworkMode Mode => NetworkMode.Object;
	public GameObject Target => GameObject.Children[0];
	public Resource Icon => new( "ui/heart.png" );
	public Dictionary<string, int> Resistances => new() { ["fire"] = 2 };
	public Wound Latest => new();
	public int Broken => throw new InvalidOperationException( "Not spawned yet" );
	public int this[int index] => index;
	public int WriteOnly { set { } }

	public IEnumerable<int> Endless
	{
		get
		{
			while ( true )
				yield return 1;
		}
	}
}

public class Wound
{
	public Wound Cause => this;
}

public static class Cheats
{
	[ConVar( "sv_gravity", ConVarFlags.Saved | ConVarFlags.Cheat, Help = "Inches per second squared" )]
	public static int Gravity { get; set; } = 800;

	[ConVar( flags: ConVarFlags.Hidden )]
	public static int Secret { get; set; } = 7;

	[ConCmd( "echo" )]
	public static void Echo( string text ) => EditorUtility.Log( new( LogLevel.Info, text ) );

	[ConCmd( "explode" )]
	public static void Explode() => throw new Exception( "Boom" );
}
